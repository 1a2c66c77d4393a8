"""A second set of losses for the checker, written after it. Each builder takes a random source
and returns a loss, its right gradient and a point."""

import numpy as np


def poisson(random):
    X, y = random.normal(size=(60, 4)), random.poisson(3, 60)
    return (
        lambda t: np.mean(np.exp(X @ t) - y * (X @ t)),
        lambda t: X.T @ (np.exp(X @ t) - y) / 60,
        random.normal(size=4),
    )


def hinge(random):
    X, y = random.normal(size=(50, 5)), random.choice([-1, 1], 50)
    return (
        lambda t: np.maximum(0, 1 - y * (X @ t)).mean() + 0.05 * t @ t,
        lambda t: -X.T @ (y * (y * (X @ t) < 1)) / 50 + 0.1 * t,
        random.normal(size=5),
    )


def factorisation(random):
    half = random.normal(size=(4, 4))
    target = half + half.T
    return (
        lambda t: np.sum((t @ t.T - target) ** 2),
        lambda t: 4 * (t @ t.T - target) @ t,
        random.normal(size=(4, 2)),
    )


def gaussian_in_nanometres(random):
    data = random.normal(5e-7, 3e-8, 40)

    def gradient(t):
        z = (data - t[0]) / t[1]
        return np.array([-z.mean(), 1 - np.mean(z**2)]) / t[1]

    return (
        lambda t: np.log(t[1]) + np.mean((data - t[0]) ** 2) / (2 * t[1] ** 2),
        gradient,
        np.array([5e-7, 5e-8]) * random.uniform(0.7, 1.3, 2),
    )


def log_determinant(random):
    def loss(t):
        return -2 * np.log(np.diag(np.linalg.cholesky(t @ t.T))).sum() + np.sum(t**4)

    return loss, lambda t: -2 * np.linalg.inv(t).T + 4 * t**3, random.normal(size=(3, 3))


def lennard_jones(random):
    return (
        lambda t: np.sum(t**-12 - 2 * t**-6),
        lambda t: 12 * (t**-7 - t**-13),
        random.uniform(0.7, 2, 4),
    )


def distances_from_far_away(random):
    beacons = 6e6 + random.normal(0, 50, (7, 3))

    def gradient(t):
        return ((t - beacons) / np.linalg.norm(t - beacons, axis=1)[:, None]).sum(axis=0)

    return lambda t: np.linalg.norm(t - beacons, axis=1).sum(), gradient, beacons[0] + [9, -20, 31]


def single_precision_logistic(random):
    X, y = np.float32(random.normal(size=(80, 4))), np.float32(random.random(80) < 0.5)

    def loss(t):
        z = X @ np.float32(t)
        return np.mean(np.logaddexp(0, z) - y * z)

    return (
        loss,
        lambda t: X.T @ (1 / (1 + np.exp(-X @ np.float32(t))) - y) / 80,
        np.float32(random.normal(size=4)),
    )


def single_precision_data(random):
    X, y = np.float32(random.normal(size=(30, 4))), np.float32(random.normal(0, 1e3, 30))
    return lambda t: np.mean((X @ t - y) ** 2), lambda t: 2 / 30 * X.T @ (X @ t - y), np.zeros(4)


def relu_network(random, inputs=3, units=4):
    X, y = random.normal(size=(40, inputs)), random.normal(size=40)

    def forward(t):
        hidden = np.maximum(0, X @ t[units:].reshape(inputs, units))
        return hidden, hidden @ t[:units] - y

    def gradient(t):
        hidden, r = forward(t)
        back = X.T @ (np.outer(r, t[:units]) * (hidden > 0))
        return np.append(hidden.T @ r, back) / 20

    theta = random.normal(size=units * (inputs + 1)) / np.sqrt(inputs)
    return lambda t: np.mean(forward(t)[1] ** 2), gradient, theta


BUILDERS = [
    poisson,
    hinge,
    factorisation,
    gaussian_in_nanometres,
    log_determinant,
    lennard_jones,
    distances_from_far_away,
    single_precision_logistic,
    single_precision_data,
    relu_network,
]


def spoiled(gradient, theta):
    """Return wrong gradients, keyed by their kind of mistake."""
    largest = np.arange(theta.size).reshape(theta.shape) == np.abs(gradient(theta)).argmax()
    return {
        "sign": lambda t: -gradient(t),
        "scale": lambda t: gradient(t) / 7,
        "order": lambda t: np.roll(gradient(t), 1),
        "component": lambda t: gradient(t) * (1 + 0.02 * largest),
        "other": lambda t: gradient(t) + 0.3 * np.abs(gradient(theta)).max(),
    }
