"""The distribution of a group's yearly claims, and the covers that reshape it."""
