"""A cascading economic scenario generator: inflation, health inflation, yields, then returns."""

from esg.common.lazy import lazy_names

_HOMES = {
    "Economy": "esg.cascade.economy",
    "InputError": "esg.common.errors",
    "ScenarioSet": "esg.scenarios",
    "Stress": "esg.cascade.stress",
    "export": "esg.files",
    "read_scenarios": "esg.files",
    "generate": "esg.cascade.generator",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
