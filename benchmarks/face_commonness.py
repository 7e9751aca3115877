"""Fits `Commonness`: as little of it as keeps strangers apart who share a cover or a light."""

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import minimize
from scipy.special import expit

from biokeep.engine.face.projection import Commonness, unit

HIDDEN = 16
# Networks fitted from different starts err on different faces, so several are averaged. The worst are
# dropped, because a start can slide to no commonness at all, where the slope is 0.
STARTS, KEPT = 8, 4
STEPS = 200
DECAY = 0.01
# Commonness costs this many times more on an ordinary picture, and rises in price by this power.
ORDINARY_WEIGHT, PRICE_POWER = 3, 1.5
# Two faces at the limit lose this many times the way from an average stranger to the threshold.
LIMIT = 1.3
# Strangers are counted more smoothly than they thin out, since one condition has few pairs.
SMOOTHING = 1.2


def shift_scatter(conditions):
    """Of how far each condition moves its people on average. Each is their (painted, clean) embeddings."""
    shifts = np.array([(unit(painted) - unit(clean)).mean(axis=0) for painted, clean in conditions])
    return shifts.T @ shifts / len(shifts)


class Objective:
    """The log of how often each condition's strangers pass, plus a price on all commonness."""

    def __init__(self, inputs, vectors, strangers, price):
        """`vectors` are those of each condition. `inputs` are theirs in turn, then the ordinary pictures'."""
        near, threshold = np.quantile(strangers, [1 - 1e-2, 1 - 1e-4])
        self.inputs = np.float32(inputs)
        self.limit = np.sqrt(LIMIT * (threshold - strangers.mean()))
        self.width = SMOOTHING * (threshold - near) / np.log(100)
        usual = np.exp(strangers / self.width).mean()
        self.passing = [
            np.exp(np.float64(each @ each.T) / self.width) * (1 - np.eye(len(each))) / len(each) ** 2 / usual
            for each in vectors
        ]
        self.ends = np.cumsum([len(each) for each in vectors])
        counts = np.array([self.ends[-1], len(inputs) - self.ends[-1]])
        self.prices = np.repeat(price * np.array([1, ORDINARY_WEIGHT]) / counts, counts)

    def layers(self, flat):
        weights, bias, output, (offset,) = np.split(np.float32(flat), [-2 * HIDDEN - 1, -HIDDEN - 1, -1])
        return weights.reshape(-1, HIDDEN), bias, output, offset

    def __call__(self, flat):
        weights, bias, output, offset = self.layers(flat)
        hidden = np.maximum(self.inputs @ weights + bias, 0)
        shares = expit(np.float64(hidden @ output + offset))
        loss = self.prices @ shares**PRICE_POWER + DECAY / 2 * (np.sum(weights**2) + output @ output)
        slopes = PRICE_POWER * self.prices * shares ** (PRICE_POWER - 1)
        gain = self.limit**2 / self.width
        for passing, end in zip(self.passing, self.ends, strict=True):
            rows = slice(end - len(passing), end)
            left = passing * np.exp(-gain * np.outer(shares[rows], shares[rows]))
            loss += np.log1p(left.sum()) / len(self.ends)
            slopes[rows] -= 2 * gain * left @ shares[rows] / (1 + left.sum()) / len(self.ends)
        outer = np.float32(slopes * shares * (1 - shares))
        inner = np.outer(outer, output) * (hidden > 0)
        by_weights, by_output = self.inputs.T @ inner + DECAY * weights, outer @ hidden + DECAY * output
        return loss, np.float64(np.hstack([by_weights.ravel(), inner.sum(axis=0), by_output, outer.sum()]))

    def minimised(self, seed):
        draw = np.random.default_rng(seed).normal
        weights = draw(0, 0.1, self.inputs.shape[1] * HIDDEN)
        start = np.hstack([weights, np.zeros(HIDDEN), draw(0, 0.3, HIDDEN), -1.5])
        return minimize(self, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS})


def fit_commonness(ordinary, conditions, projection, strangers, tuning):
    """`strangers` are the products of the vectors of ordinary pictures of different people."""
    # The network reads the length, and the directions that conditions move most, for their usual spread.
    spread = np.cov(unit(ordinary).T)
    spread += tuning.axis_ridge * np.trace(spread) / len(spread) * np.eye(len(spread))
    axes = np.pad(eigh(shift_scatter(conditions), spread)[1][:, -tuning.axes :], (0, 1))
    axes[-1, -1] = 1
    usual = Commonness.inputs(ordinary)
    axes /= (usual @ axes).std(axis=0)
    centre = usual.mean(axis=0) @ axes

    painted = [each for each, _ in conditions]
    inputs = Commonness.inputs(np.vstack([*painted, ordinary])) @ axes - centre
    objective = Objective(inputs, [projection(each) for each in painted], strangers, tuning.price)
    fits = sorted(map(objective.minimised, range(STARTS)), key=lambda fit: fit.fun)
    print("  commonness, loss of each start:", ", ".join(f"{fit.fun:.3f}" for fit in fits))
    networks = [objective.layers(fit.x) for fit in fits[:KEPT]]
    weights, bias, output, offsets = map(np.hstack, zip(*networks, strict=True))
    # The engine's tanh is the logistic function of twice its argument.
    parts = (axes @ weights, bias - centre @ weights, output / KEPT / 2, offsets.mean() / 2, objective.limit)
    return Commonness(*map(np.float32, parts))
