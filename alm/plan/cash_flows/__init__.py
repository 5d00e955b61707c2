"""A plan known only by its actuary's projected payments, with no census."""
