"""The trust under one mix: contributions, tax, the roll-forward, and economic cost."""
