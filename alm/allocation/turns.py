"""Where a trade-off changes along a row of mixes that runs from the least risky to the most."""

from typing import Literal, NamedTuple

import numpy as np

from alm.allocation.risk_reward import NOISE
from esg.common.arrays import Floats

NARROWEST_RANGE = 0.15  # of risky share
_LEAST_BEND = 0.02  # distance from the chord, as a share of the chord's own height and width


class Turn(NamedTuple):
    position: int
    kind: Literal["reverses", "bends"]


def _off_chord(x: Floats, y: Floats) -> Floats:
    """Each point's height above the chord from the first to the last, with both axes scaled to 0..1."""
    if x[-1] == x[0] or y[-1] == y[0]:
        return np.zeros(len(x))
    return (y - y[0]) / (y[-1] - y[0]) - (x - x[0]) / (x[-1] - x[0])


def knee(shares: Floats, risk: Floats, reward: Floats, risk_se: Floats) -> int | None:
    """The mix farthest above the chord from the lowest-risk mix to the highest-reward one.

    There is none if those two are under 15 points of risky share apart, if their risks differ only by
    noise, or if the curve between them is straight.
    """
    safest, best = int(risk.argmin()), int(reward.argmax())
    noise = NOISE * np.hypot(risk_se[safest], risk_se[best])
    if abs(shares[best] - shares[safest]) < NARROWEST_RANGE - 1e-9 or risk[best] - risk[safest] <= noise:
        return None
    between = np.arange(safest, best, np.sign(best - safest))
    heights = _off_chord(np.append(risk[between], risk[best]), np.append(reward[between], reward[best]))
    return int(between[heights.argmax()]) if heights.max() > _LEAST_BEND else None


def turn(measure: Floats, against: Floats, noise: Floats, start: int, direction: int) -> Turn | None:
    """Going from `start` toward one end, where `measure` changes direction, or else where it bends most.

    `against` is the other axis of its curve, and `noise` is each point's standard error against `start`.
    """
    side = np.arange(start, len(measure) if direction > 0 else -1, direction)
    if len(side) < 3:
        return None
    values, margin = measure[side], NOISE * noise[side] + 1e-9 * np.abs(measure).max()
    for extreme in sorted({int(values.argmin()), int(values.argmax())}):
        out, back = abs(values[extreme] - values[0]), abs(values[-1] - values[extreme])
        if out > margin[extreme] and back > max(margin[-1], margin[extreme]):
            return Turn(int(side[extreme]), "reverses")
    distances = np.abs(_off_chord(against[side], values))
    farthest = int(distances.argmax())
    if (
        distances[farthest] > _LEAST_BEND
        and distances[farthest] * abs(values[-1] - values[0]) > margin[farthest]
    ):
        return Turn(int(side[farthest]), "bends")
    return None
