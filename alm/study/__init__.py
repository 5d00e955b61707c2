"""A study file, read and checked, then valued or run."""
