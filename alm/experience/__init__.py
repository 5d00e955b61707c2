"""A plan's own history, to rate tables and to a model of its members' behavior."""
