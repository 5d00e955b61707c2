"""The bottom layer: errors, users' tables and settings, safe output, block scheduling."""
