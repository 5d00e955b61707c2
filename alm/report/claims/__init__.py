"""Reserves and stop-loss as exhibits."""
