"""Choosing a mix: limits, risk and reward, efficient frontiers."""
