"""Unpaid claims from individual claims."""
