"""History, or capital market assumptions, turned into an economy."""
