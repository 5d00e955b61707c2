"""Rare years that move several stages at once: inflation surges, which can last, and market crashes.

A stage reacts to the surprise, the year's flag less its probability. So episodes move no mean, and nobody
who knows the past can forecast a return from them.
"""

from typing import Annotated

import numpy as np
from pydantic import BeforeValidator

from esg.common.arrays import Floats
from esg.common.settings import Settings, decimal_between

Probability = Annotated[float, BeforeValidator(decimal_between(0, 0.9))]


class Episodes(Settings):
    surge_probability: Probability
    """The chance of a surge in a year that follows a calm one."""
    surge_repeat: Probability
    """The chance that a surge goes on for another year."""
    crash_probability: Probability

    def variances(self) -> Floats:
        """The long-run variance of the surge surprise and of the crash surprise."""
        start, repeat, crash = self.surge_probability, self.surge_repeat, self.crash_probability
        surging = start / (1 + start - repeat)
        return np.array(
            [(1 - surging) * start * (1 - start) + surging * repeat * (1 - repeat), crash * (1 - crash)]
        )

    def draw_surges(self, uniforms: Floats) -> tuple[Floats, Floats]:
        """Flags [date, scenario], calm at date 0, and surprises [year, scenario]."""
        flags = np.zeros((len(uniforms) + 1, uniforms.shape[1]))
        surprises = np.empty_like(uniforms)
        for year, uniform in enumerate(uniforms):
            chance = np.where(flags[year], self.surge_repeat, self.surge_probability)
            flags[year + 1] = uniform < chance
            surprises[year] = flags[year + 1] - chance
        return flags, surprises

    def log_mean_exp(self, surge: Floats, crash: Floats) -> Floats:
        """log E exp(the weighted sum of the next k years' surprises): [k from 0, calm or surging now, ...].

        Weights are [lag, ...], and lag 0 belongs to the last of the k years.
        """
        chance = np.array([self.surge_probability, self.surge_repeat]).reshape(2, *[1] * (surge.ndim - 1))
        crashes = np.log1p(self.crash_probability * np.expm1(crash)) - self.crash_probability * crash
        logs = np.zeros((len(surge) + 1, 2, *surge.shape[1:]))
        for k, weight in enumerate(surge):
            calm, surging = logs[k]
            logs[k + 1] = (
                calm + np.log1p(chance * np.expm1(weight + surging - calm)) - chance * weight + crashes[k]
            )
        return logs


NO_EPISODES = Episodes(surge_probability=0, surge_repeat=0, crash_probability=0)
