"""Print every ratio in docs/performance.md: `python -m tests.benchmarks [NAME...]`, on an idle machine."""

import sys
from importlib import import_module

for name in sys.argv[1:] or ("study", "generator", "frontier", "optimizer", "stoploss", "experience"):
    print(f"\n== {name}", flush=True)
    import_module(f"tests.benchmarks.{name}").run()
