"""Asset-liability studies of retiree health (OPEB) plans."""

from esg.common.lazy import lazy_names

_HOMES = {
    "InputError": "esg.common.errors",
    "Study": "alm.api",
    "efficient_frontier": "alm.allocation.frontier",
    "Limits": "alm.allocation.limits",
    "cvar": "alm.allocation.measures",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
