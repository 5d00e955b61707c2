"""Scenarios run in fixed-size blocks, so that no result depends on their count or on the workers."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from esg.common.cluster import map_on_cluster, on_cluster

BLOCK_SIZE = 1000
MOST_SCENARIOS = 2_000_000
MOST_YEARS = 100

T = TypeVar("T")


def map_blocks(work: Callable[[int, int], T], scenarios: int, jobs: int = 1) -> Iterator[T]:
    """Yield `work(block, wanted)` in order. `wanted` is under BLOCK_SIZE only in the last block."""
    tasks = enumerate(min(BLOCK_SIZE, scenarios - start) for start in range(0, scenarios, BLOCK_SIZE))
    if on_cluster():
        yield from map_on_cluster(work, tasks)
        return
    # BLAS sums in another order on more threads. numpy releases the GIL, so threads share the cores.
    with threadpool_limits(1, user_api="blas"):
        parallel = Parallel(n_jobs=jobs, prefer="threads", return_as="generator")
        yield from parallel(delayed(work)(block, wanted) for block, wanted in tasks)
