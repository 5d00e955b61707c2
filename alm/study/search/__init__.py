"""The search for the mixes and glide paths whose multi-year cost has the least tail."""
