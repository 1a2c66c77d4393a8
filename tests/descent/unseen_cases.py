"""More descents for the judge in run_cases.py, written without sight of the code they test.

Run `python -m tests.descent.unseen_cases`. Minima are exact or found by Newton's method.
The cases are model-written and model-labelled.
"""

from itertools import combinations

import numpy as np

from tests.descent.run_cases import Case, judge, least_on_grid, newton, regression, squares

WITH_MOMENTUM, WITH_ADAM = ("plain", "momentum"), ("plain", "adam")


def huber(residual):
    return np.where(np.abs(residual) < 1, residual**2 / 2, np.abs(residual) - 0.5)


def poisson(x, counts):
    X = np.column_stack([np.ones(len(x)), x])
    return (
        lambda t: np.mean(np.exp(X @ t) - counts * (X @ t)),
        lambda t: X.T @ (np.exp(X @ t) - counts) / len(x),
    )


def softmax(X, classes, penalty):
    chosen = np.eye(3)[classes]

    def log_shares(t):
        scores = X @ t.reshape(-1, 3)
        return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)

    return (
        lambda t: -np.sum(chosen * log_shares(t)) / len(X) + penalty * t @ t,
        lambda t: (X.T @ (np.exp(log_shares(t)) - chosen)).ravel() / len(X) + 2 * penalty * t,
    )


def curve_fit(residuals, slopes):
    """Return the mean squared residual and its gradient. `slopes` gives a row per parameter."""
    return (
        lambda t: np.mean(residuals(t) ** 2),
        lambda t: 2 * np.mean(np.array(slopes(t)) * residuals(t), axis=-1),
    )


def gaussian(sample):
    """Return the negative log-likelihood of (mean, standard deviation), and its gradient."""

    def spread(t):
        return np.mean((sample - t[0]) ** 2)

    return (
        lambda t: np.log(t[1]) + spread(t) / (2 * t[1] ** 2),
        lambda t: np.array([(t[0] - sample.mean()) / t[1] ** 2, 1 / t[1] - spread(t) / t[1] ** 3]),
    )


def valleys(gradient, grid):
    """Return every minimiser of a loss of one parameter within the grid, by bisection."""
    found = []
    for low, high in zip(grid, grid[1:], strict=False):
        if gradient(low) < 0 <= gradient(high):
            for _ in range(60):
                middle = (low + high) / 2
                low, high = (middle, high) if gradient(middle) < 0 else (low, middle)
            found.append(low)
    return found


def models():
    random = np.random.default_rng(7)
    x = random.normal(size=50)
    y = 4 - 1.5 * x + random.standard_t(2, size=50)

    loss, gradient = regression(x, y, huber, lambda r: np.clip(r, -1, 1))
    best = [newton(gradient, [4, -1.5])]
    yield Case("huber", loss, gradient, [0, 0], (0.01, 0.5, 8), best, methods=WITH_MOMENTUM)

    loss, gradient = poisson(x, random.poisson(np.exp(1.5 + 0.6 * x)))
    best = [newton(gradient, [1.5, 0.6])]
    yield Case("poisson", loss, gradient, [0, 0], (0.001, 0.05, 0.4, 3), best)

    classes = np.arange(60) % 3
    points = np.array([[2, 0], [-1, 1.5], [0, -2]])[classes] + random.normal(size=(60, 2))
    loss, gradient = softmax(np.column_stack([np.ones(60), points]), classes, 0.01)
    best = [newton(gradient, np.zeros(9))]
    yield Case("softmax", loss, gradient, np.zeros(9), (0.05, 1, 30), best, methods=WITH_ADAM)

    times = np.linspace(0, 8, 30)
    level = 5 * np.exp(-0.7 * times) + 0.1 * random.normal(size=30)
    loss, gradient = curve_fit(
        lambda t: t[0] * np.exp(-t[1] * times) - level,
        lambda t: [np.exp(-t[1] * times), -t[0] * times * np.exp(-t[1] * times)],
    )
    best = [newton(gradient, [5, 0.7])]
    yield Case("decay", loss, gradient, [1, 1], (0.005, 0.1, 1), best, methods=WITH_ADAM)

    wave = np.sin(2 * times) + 0.1 * random.normal(size=30)
    loss, gradient = curve_fit(
        lambda t: np.sin(t * times) - wave, lambda t: times * np.cos(t * times)
    )
    best = valleys(gradient, np.linspace(-100, 100, 10_001))
    yield Case("frequency", loss, gradient, 1.2, (0.001, 0.03, 0.5), best)

    sample = 10 + 2 * random.normal(size=40)
    best = [[sample.mean(), sample.std()]]
    yield Case("gaussian", *gaussian(sample), [0, 1], (0.01, 0.3, 5), best, methods=WITH_ADAM)

    loss, gradient = regression(
        x, y, lambda r: np.maximum(0.1 * r, -0.9 * r), lambda r: np.where(r > 0, 0.1, -0.9)
    )
    pairs = map(list, combinations(range(50), 2))  # the best line passes through two points
    least = min(loss(np.polyfit(x[pair], y[pair], 1)[::-1]) for pair in pairs)
    yield Case("quantile", loss, gradient, [0, 0], (0.01, 0.3, 5), least=least)

    sides = np.sign(x + 0.7 * random.normal(size=50))
    signed = sides[:, None] * np.column_stack([np.ones(50), x])
    loss, gradient = (
        lambda t: np.mean(np.maximum(0, 1 - signed @ t)) + 0.01 * t @ t,
        lambda t: -signed.T @ (signed @ t < 1) / 50 + 0.02 * t,
    )
    least = least_on_grid(loss, [0, 1], 3)
    yield Case("hinge", loss, gradient, [0, 0], (0.003, 0.2, 10), least=least)

    features = random.normal(size=(80, 24)) + 0.5 * random.normal(size=(80, 1))
    targets = 2 + features @ random.uniform(0.5, 2, size=24) + random.normal(size=80)
    loss, gradient, exact = squares(features, targets)
    yield Case(
        "many", loss, gradient, np.zeros(25), (0.002, 0.1, 0.5), [exact], methods=WITH_MOMENTUM
    )


def landscapes():
    loss, gradient = curve_fit(
        lambda t: np.array([t[0] ** 2 + t[1] - 11, t[0] + t[1] ** 2 - 7]) * np.sqrt(2),
        lambda t: np.array([[2 * t[0], 1], [1, 2 * t[1]]]) * np.sqrt(2),
    )
    best = [newton(gradient, guess) for guess in ([3, 2], [-2.8, 3.1], [-3.8, -3.3], [3.6, -1.8])]
    yield Case("himmelblau", loss, gradient, [0, 0], (1e-3, 0.02, 0.1), best, methods=WITH_MOMENTUM)

    powers = np.arange(1, 4)
    loss, gradient = curve_fit(
        lambda t: ([1.5, 2.25, 2.625] - t[0] * (1 - t[1] ** powers)) * np.sqrt(3),
        lambda t: np.array([t[1] ** powers - 1, t[0] * powers * t[1] ** (powers - 1)]) * np.sqrt(3),
    )
    yield Case("beale", loss, gradient, [1, 1], (0.001, 0.03, 0.2), [[3, 0.5]])

    yield Case(
        "booth",
        lambda t: (t[0] + 2 * t[1] - 7) ** 2 + (2 * t[0] + t[1] - 5) ** 2,
        lambda t: np.array([10 * t[0] + 8 * t[1] - 34, 8 * t[0] + 10 * t[1] - 38]),
        [-4, 6],
        (0.01, 1 / 9),
        [[1, 3]],
        methods=("plain", "momentum", "adam"),
    )
    yield Case("quartic", lambda t: (t - 2) ** 4, lambda t: 4 * (t - 2) ** 3, 3.5, (0.02, 0.3), [2])
    well = lambda t: -np.exp(-((t - 1) ** 2)), lambda t: 2 * (t - 1) * np.exp(-((t - 1) ** 2))
    yield Case("far_from_a_well", *well, 4, (0.1, 5), [1])


def units():
    random = np.random.default_rng(8)
    even = np.linspace(-2, 2, 21)
    loss, gradient, _ = squares(even, even**2)
    best = [[np.mean(even**2), 0]]
    yield Case("zero_slope", loss, gradient, [-1, 2], (0.01, 0.3), best, methods=WITH_ADAM)

    x = random.normal(size=40)
    loss, gradient, exact = squares(x, 1e-9 * (550 + 30 * x + random.normal(size=40)))
    yield Case("nanometres", loss, gradient, [0, 0], (0.001, 0.2), [exact], methods=WITH_ADAM)
    loss, gradient, exact = squares(x, 1e9 * (20 + 3 * x + random.normal(size=40)))
    yield Case("billions", loss, gradient, [0, 0], (0.001, 0.2), [exact], methods=WITH_MOMENTUM)

    houses = np.column_stack([random.uniform(600, 3500, 40), random.integers(1, 6, 40)])
    loss, gradient, _ = squares(houses, 50 + houses @ [0.15, 12] + 10 * random.normal(size=40))
    yield Case("houses", loss, gradient, [0, 0, 0], (1e-7, 0.01), cause="scaling")


def hopeless():
    yield Case(
        "monkey_saddle",
        lambda t: t[0] ** 3 - 3 * t[0] * t[1] ** 2 + (t @ t) ** 2,
        lambda t: np.array([3 * t[0] ** 2 - 3 * t[1] ** 2, -6 * t[0] * t[1]]) + 4 * (t @ t) * t,
        [0, 0],
        (0.05,),
        cause="not_a_minimum",
    )
    product = lambda t: (t[0] * t[1] - 3) ** 2, lambda t: 2 * (t[0] * t[1] - 3) * t[::-1]
    yield Case("two_layers", *product, [1, -1], (0.05,), cause="not_a_minimum")
    fading = lambda t: np.exp(-t), lambda t: -np.exp(-t)
    yield Case("fading", *fading, 0, (0.5,), cause="no_minimum", methods=WITH_ADAM)
    trough = lambda t: t[0] ** 2 + t[1], lambda t: np.array([2 * t[0], 1])
    yield Case("tilted_trough", *trough, [2, 0], (0.1,), cause="no_minimum", methods=WITH_MOMENTUM)

    random = np.random.default_rng(9)
    x = random.normal(size=40)
    y = 3 + 2 * x + random.normal(size=40)
    loss, right, _ = squares(x, y)
    for name, wrong in {
        "sign_flipped": lambda t: -right(t),
        "swapped": lambda t: right(t)[::-1],
        "x_forgotten": lambda t: right(t)[[0, 0]],
        "intercept_frozen": lambda t: right(t) * [0, 1],
    }.items():
        yield Case(name, loss, wrong, [0, 0], (0.05,), cause="wrong_gradient")
    absolute, _ = regression(x, y, np.abs, np.sign)
    yield Case("other_loss", absolute, right, [0, 0], (0.1,), cause="wrong_gradient")
    lasso = lambda t: loss(t) + np.abs(t).sum(), right  # right at the start, and nowhere near it
    yield Case("lasso_forgotten", *lasso, [0, 0], (0.1,), cause="wrong_gradient")


def cases():
    for group in (models, landscapes, units, hopeless):
        yield from group()


if __name__ == "__main__":
    import gdutils

    print("descents {}, with a fault {}: {}".format(*judge(gdutils, cases())))
