"""Scenarios checked against their targets, the facts of history and outside standards. Results are data."""
