"""Unpaid claims from a triangle of payments by incurred period and lag."""
