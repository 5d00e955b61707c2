"""GASB 74/75 and ASC 715-60, from the valuation and the fund. Nothing else depends on these figures."""
