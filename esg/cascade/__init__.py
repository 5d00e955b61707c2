"""The cascade, one file a stage. Each variable is the user's mean path plus a deviation with mean zero."""
