"""A self-insured plan's claims: what is still unpaid, how much a year varies, and stop-loss."""
