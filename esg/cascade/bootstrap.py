"""Par yields to zero rates, with forward rates flat between tenors."""

import numpy as np

from esg.common.arrays import Floats
from esg.common.errors import bad_input
from esg.scenarios import discount_weights, tenor_label

_MOST_STEPS = 50


def bootstrap(tenors: Floats, pars: Floats) -> Floats:
    """Continuous zero rates that price bond-equivalent par yields. Both are [tenor, ...]."""
    coupons = pars.reshape(len(tenors), -1) / 2
    zeros = 2 * np.log1p(coupons)  # exact for bills, and for the first tenor, before which rates are flat
    for i, tenor in enumerate(tenors):
        if i == 0 or tenor <= 0.5:
            continue
        weights = discount_weights(tenors[: i + 1], np.arange(1, round(2 * tenor) + 1) / 2)
        known, own = weights[:, :i] @ zeros[:i], weights[:, i]
        for _ in range(_MOST_STEPS):
            prices = np.exp(known + np.outer(own, zeros[i]))
            error = coupons[i] * prices.sum(axis=0) + prices[-1] - 1
            step = error / (coupons[i] * (own @ prices) + own[-1] * prices[-1])
            zeros[i] -= np.clip(step, -0.05, 0.05)
            if np.abs(step).max() < 1e-14:
                break
        else:
            message = f"no discount curve fits the {tenor_label(tenor)} yield and the shorter ones"
            raise bad_input(message, "look for a mistyped yield")
    return zeros.reshape(pars.shape)
