"""Members' linked yearly decisions, learned from each one's own history and rolled forward."""
