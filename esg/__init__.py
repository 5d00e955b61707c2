"""A cascading economic scenario generator: inflation, health inflation, yields, then returns."""

from esg.common.lazy import lazy_names

_HOMES = {
    "InputError": "esg.common.errors",
    "ScenarioSet": "esg.scenarios",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
