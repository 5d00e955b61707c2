"""The reports of `alm experience` and `alm behavior`."""
