"""A further set of descents for the judge in run_cases.py, written blind to the code they test.

Run `python -m tests.descent.blind_cases`. Minima are exact or found by Newton's method.
The cases are model-written and model-labelled.
"""

from itertools import combinations, product

import numpy as np

from tests.descent.run_cases import Case, judge, newton, regression

WITH_MOMENTUM, WITH_ADAM = ("plain", "momentum"), ("plain", "adam")
EVERY = ("plain", "momentum", "adam")


def sigmoid(z):
    return np.exp(-np.logaddexp(0, -z))


def fit(model, observed):
    """Return the mean squared error and its gradient. `model` gives values and their slopes."""

    def gradient(t):
        values, slopes = model(t)
        return 2 * np.asarray(slopes) @ (values - observed) / len(observed)

    return lambda t: np.mean((model(t)[0] - observed) ** 2), gradient


def mixture(sample):
    """Return the negative log-likelihood of the means of two equal, unit-width Gaussians."""

    def gradient(t):
        gaps = t[:, None] - sample
        return np.mean(np.exp(-(gaps**2) / 2 - log_density(t)) * gaps, axis=1)

    def log_density(t):
        return np.logaddexp(*(-((t[:, None] - sample) ** 2) / 2))

    return lambda t: -np.mean(log_density(t)), gradient


def regressions():
    random = np.random.default_rng(101)
    x = random.normal(size=70)
    y = -2 + 3 * x + 0.5 * random.normal(size=70)
    y[:6] += 15
    loss, gradient = regression(x, y, lambda r: np.log1p(r * r), lambda r: 2 * r / (1 + r * r))
    best = [newton(gradient, [-2, 3])]
    yield Case("cauchy_outliers", loss, gradient, [0, 0], (0.02, 5), best, methods=WITH_MOMENTUM)

    X = np.column_stack([np.ones(90), random.normal(size=(90, 3))])
    margins = X * np.sign(X @ [0.6, 1.5, -1, 0.5] + 1.3 * random.normal(size=90))[:, None]
    loss, gradient = (
        lambda t: np.mean(np.exp(-margins @ t)),
        lambda t: -np.exp(-margins @ t) @ margins / 90,
    )
    best = [newton(gradient, np.zeros(4))]
    yield Case("boosting_loss", loss, gradient, np.zeros(4), (1e-4, 0.03, 1, 20), best)

    pairs = np.array(list(combinations(range(12), 2)))
    games = (np.eye(12)[pairs[:, 0]] - np.eye(12)[pairs[:, 1]])[:, 1:]  # team 0 is rated 0
    wins = random.binomial(6, sigmoid(games @ random.normal(0.7, 0.8, size=11)))
    loss, gradient = (
        lambda t: np.sum(6 * np.logaddexp(0, games @ t) - wins * (games @ t)),
        lambda t: (6 * sigmoid(games @ t) - wins) @ games,
    )
    ratings = newton(gradient, np.zeros(11))
    best = [np.where(np.abs(ratings) < 1e-12, 0, ratings)]  # as many wins as team 0 gives exactly 0
    yield Case("league_ratings", loss, gradient, np.zeros(11), (0.01, 0.5), best, methods=WITH_ADAM)

    noisy = 2 + np.sin(np.linspace(0, 6, 40)) + 0.3 * random.normal(size=40)
    steps = np.diff(np.eye(40), axis=0)
    stiffness = np.eye(40) + 10 * steps.T @ steps
    yield Case(
        "smoothing",
        lambda t: np.sum((t - noisy) ** 2) + 10 * np.sum(np.diff(t) ** 2),
        lambda t: 2 * (stiffness @ t - noisy),
        noisy,
        (0.001, 0.025),
        [np.linalg.solve(stiffness, noisy)],
        methods=EVERY,
    )

    A = random.normal(size=(50, 10))
    b = A[:, :3] @ [3, -2, 1] + 0.5 * random.normal(size=50)

    def lasso(t):
        return np.mean((A @ t - b) ** 2) / 2 + 0.2 * np.abs(t).sum()

    sparse = np.zeros(10)
    for _ in range(500):  # soft thresholding finds the exact minimiser
        sparse = sparse - 0.3 * (A @ sparse - b) @ A / 50
        sparse = np.sign(sparse) * np.maximum(np.abs(sparse) - 0.3 * 0.2, 0)
    yield Case(
        "sparse_weights",
        lasso,
        lambda t: (A @ t - b) @ A / 50 + 0.2 * np.sign(t),
        np.zeros(10),
        (0.005, 0.3),
        least=lasso(sparse),
        methods=WITH_ADAM,
    )

    grid = np.linspace(0, 1, 21)

    def errors(t):
        return t[0] + t[1] * grid - np.exp(grid)

    def worst_slope(t):
        worst = np.abs(errors(t)).argmax()
        return np.sign(errors(t)[worst]) * np.array([1, grid[worst]])

    least = errors([1, np.e - 1]).max() / 2  # half the widest gap between the chord and the curve
    minimax = lambda t: np.abs(errors(t)).max(), worst_slope
    yield Case("minimax_line", *minimax, [0, 0], (0.002, 0.1), least=least)


def curves():
    random = np.random.default_rng(102)
    dose = np.array([0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12])
    loss, gradient = fit(
        lambda t: (
            t[0] * t[1] ** 2 / (t[1] ** 2 + dose**2),
            [
                t[1] ** 2 / (t[1] ** 2 + dose**2),
                2 * t[0] * t[1] * (dose / (t[1] ** 2 + dose**2)) ** 2,
            ],
        ),
        6 / (1 + (dose / 2.5) ** 2) + 0.15 * random.normal(size=10),
    )
    top = newton(gradient, [6, 2.5])
    best = [top, top * [1, -1]]
    yield Case("dose_response", loss, gradient, [1, 1], (0.003, 0.3), best, methods=WITH_ADAM)

    weeks = np.linspace(0, 10, 25)

    def growth(t):
        share = sigmoid(t[1] * (weeks - t[2]))
        bend = t[0] * share * (1 - share)
        return t[0] * share, [share, bend * (weeks - t[2]), -bend * t[1]]

    loss, gradient = fit(growth, growth([8, 1.1, 4.5])[0] + 0.2 * random.normal(size=25))
    best = [newton(gradient, [8, 1.1, 4.5])]
    yield Case("growth", loss, gradient, [5, 0.5, 3], (0.004, 0.08), best, methods=WITH_MOMENTUM)

    masts = np.array([[0, 0], [100, 10], [90, 120], [-10, 80]])

    def ranges(t):
        lengths = np.linalg.norm(t - masts, axis=1)
        return lengths, (t - masts).T / lengths

    loss, gradient = fit(ranges, ranges(np.array([35, 60]))[0] + random.normal(size=4))
    best = [newton(gradient, [35, 60])]
    yield Case("locate_a_phone", loss, gradient, [200, -50], (0.01, 1.5), best, methods=WITH_ADAM)

    table = np.outer([1, 2, 1.5, 0.5, 2.5, 1], [2, 1, 1.5, 0.7]) + 0.3 * random.normal(size=(6, 4))

    def misfit(t):
        return np.outer(t[:6], t[6:]) - table

    left, sizes, right = np.linalg.svd(table)
    factors = np.sqrt(sizes[0] - 0.5) * np.concatenate([left[:, 0], right[0]])
    yield Case(
        "rank_one",
        lambda t: np.sum(misfit(t) ** 2) + 0.5 * t @ t,
        lambda t: 2 * np.concatenate([misfit(t) @ t[6:], t[:6] @ misfit(t)]) + t,
        0.1 * random.normal(size=10),
        (5e-4, 0.02, 0.2),
        [factors, -factors],
    )


def likelihoods():
    random = np.random.default_rng(103)
    yield Case(
        "coin",
        lambda p: -17 * np.log(p) - 83 * np.log(1 - p),
        lambda p: -17 / p + 83 / (1 - p),
        0.5,
        (1e-5, 0.001, 0.01, 0.1),
        [0.17],
    )

    logs = np.log(300 * random.weibull(1.8, size=60))  # hours; both parameters are logarithms

    def weibull(t):
        z = np.exp(t[0]) * (logs - t[1])
        return np.mean(np.exp(z) - z + logs) - t[0]

    def weibull_gradient(t):
        z = np.exp(t[0]) * (logs - t[1])
        return np.array([np.mean(np.expm1(z) * z) - 1, -np.exp(t[0]) * np.mean(np.expm1(z))])

    best = [newton(weibull_gradient, [0.6, 5.7])]
    lifetimes = weibull, weibull_gradient
    yield Case("bulb_lifetimes", *lifetimes, [0, 4], (0.005, 0.2), best, methods=WITH_ADAM)

    loss, gradient = mixture(np.repeat([-1, 3], 40) + random.normal(size=80))
    means = newton(gradient, [-1, 3])
    yield Case("two_clusters", loss, gradient, [0, 0.5], (0.01, 1, 4.5), [means, means[::-1]])


def surfaces():
    def camel(t):
        x, y = t
        return (4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + 4 * (y**2 - 1) * y**2

    def camel_gradient(t):
        x, y = t
        return np.array([8 * x - 8.4 * x**3 + 2 * x**5 + y, x - 8 * y + 16 * y**3])

    half = [newton(camel_gradient, guess) for guess in ([0.09, -0.71], [1.7, -0.8], [1.6, 0.57])]
    best = half + [-t for t in half]
    humps = camel, camel_gradient
    yield Case("six_hump_camel", *humps, [-1, 1.2], (0.01, 0.15), best, methods=WITH_MOMENTUM)

    def floor(x):
        return 5.1 * x**2 / (4 * np.pi**2) - 5 * x / np.pi + 6

    depth = 10 - 10 / (8 * np.pi)

    def branin_gradient(t):
        pull, lean = 2 * (t[1] - floor(t[0])), 5.1 * t[0] / (2 * np.pi**2) - 5 / np.pi
        return np.array([-pull * lean - depth * np.sin(t[0]), pull])

    yield Case(
        "branin",
        lambda t: (t[1] - floor(t[0])) ** 2 + depth * np.cos(t[0]) + 10,
        branin_gradient,
        [6, 12],
        (1e-3, 0.05, 0.3),
        [[x, floor(x)] for x in np.pi * np.arange(-41, 42, 2)],
    )

    def zakharov_gradient(t):
        return 2 * t + (2 * (weights @ t) + 4 * (weights @ t) ** 3) * weights

    weights = np.arange(1, 5) / 2
    yield Case(
        "zakharov",
        lambda t: t @ t + (weights @ t) ** 2 + (weights @ t) ** 4,
        zakharov_gradient,
        [1, -0.5, 1, 0.5],
        (0.002, 0.1),
        [np.zeros(4)],
        methods=WITH_ADAM,
    )

    def crate_gradient(t):
        return 2 * t + 25 * np.sin(2 * t)

    dips = [newton(crate_gradient, [guess])[0] for guess in (3, 6, 9)]
    yield Case(
        "egg_crate",
        lambda t: np.sum(t**2 + 25 * np.sin(t) ** 2),
        crate_gradient,
        [4, -1],
        (0.001, 0.03, 0.1),
        list(product([0, *dips, *np.negative(dips)], repeat=2)),
    )


def toys():
    yield Case(
        "argon_pair",  # electronvolts and angstroms
        lambda r: 0.0416 * ((3.4 / r) ** 12 - (3.4 / r) ** 6),
        lambda r: 0.0416 * (6 * (3.4 / r) ** 6 - 12 * (3.4 / r) ** 12) / r,
        5,
        (0.1, 10),
        [3.4 * 2 ** (1 / 6), -3.4 * 2 ** (1 / 6)],
        methods=WITH_MOMENTUM,
    )
    yield Case(
        "ticket_price",  # dollars of profit, negated
        lambda p: -(p - 12) * 50_000 * np.exp(-p / 30),
        lambda p: 50_000 * np.exp(-p / 30) * (p - 42) / 30,
        20,
        (1e-6, 1e-4, 0.01),
        [42],
    )
    cusp = lambda t: np.abs(t - 4) ** 1.5, lambda t: 1.5 * np.sign(t - 4) * np.abs(t - 4) ** 0.5
    yield Case("power_one_and_a_half", *cusp, 0, (0.01, 0.5), [4])
    yield Case(
        "kepler_equation",
        lambda t: (t - 0.8 * np.sin(t) - 0.6) ** 2,
        lambda t: 2 * (t - 0.8 * np.sin(t) - 0.6) * (1 - 0.8 * np.cos(t)),
        0,
        (0.01, 0.4, 3),
        [newton(lambda t: t - 0.8 * np.sin(t) - 0.6, [1.4])],
    )

    volts = np.linspace(1, 9, 9)
    amperes = volts / 4700 * (1 + 0.02 * np.random.default_rng(104).normal(size=9))
    yield Case(
        "resistor",  # ohms against amperes: the gradient is about 1e-8
        lambda r: np.mean((volts / r - amperes) ** 2),
        lambda r: -2 * np.mean((volts / r - amperes) * volts) / r**2,
        1000,
        (0.1, 1e10),
        [volts @ volts / (volts @ amperes)],
    )


def mistakes():
    random = np.random.default_rng(105)
    mass = np.linspace(0.5, 4, 20)
    yield Case(
        "power_rule_misused",  # differentiates in the base, where the exponent is the parameter
        *fit(
            lambda t: (t[0] * mass ** t[1], [mass ** t[1], t[0] * t[1] * mass ** (t[1] - 1)]),
            2 * mass**0.75 + 0.2 * random.normal(size=20),
        ),
        [1, 1],
        (0.001, 0.02),
        cause="wrong_gradient",
        methods=WITH_ADAM,
    )

    x = random.normal(size=50)
    X = np.column_stack([np.ones(50), x])
    sides = np.sign(0.5 + 1.5 * x + random.normal(size=50))
    yield Case(
        "clamp_forgotten",  # a squared hinge, with the gradient of the unclamped square
        lambda t: np.mean(np.maximum(0, 1 - sides * (X @ t)) ** 2),
        lambda t: -2 * (sides * (1 - sides * (X @ t))) @ X / 50,
        [0, 2],
        (0.01, 0.2),
        cause="wrong_gradient",
    )

    yield Case(
        "cubic",
        lambda t: t**3 + 2 * t,
        lambda t: 3 * t**2 + 2,
        1,
        (0.001, 0.1),
        cause="no_minimum",
        methods=WITH_ADAM,
    )
    covariance = np.cov((random.normal(size=(40, 3)) * [2, 1, 0.5]).T)
    yield Case(
        "pca_unconstrained",  # most variance, with nothing to hold the direction to unit length
        lambda t: -np.log(t @ covariance @ t),
        lambda t: -2 * covariance @ t / (t @ covariance @ t),
        [1, 1, 1],
        (0.05, 1),
        cause="no_minimum",
    )

    def network(t):
        hidden = np.tanh(np.outer(t[:3], x))
        return t[6] + t[3:6] @ hidden, [*(t[3:6, None] * (1 - hidden**2) * x), *hidden, np.ones(50)]

    loss, gradient = fit(network, 1 + 2 * np.tanh(x) + 0.1 * random.normal(size=50))
    yield Case(
        "network_of_zeros",
        loss,
        gradient,
        np.zeros(7),
        (0.03, 0.3),
        cause="not_a_minimum",
        methods=WITH_MOMENTUM,
    )
    twins = mixture(np.repeat([1, 6], 30) + random.normal(size=60))
    yield Case("equal_means", *twins, [0, 0], (0.1, 1), cause="not_a_minimum")

    speed = np.linspace(10, 130, 25)
    powers = [np.ones(25), speed, speed**2]
    metres = 2 + 0.28 * speed + 0.006 * speed**2 + random.normal(size=25)
    braking = fit(lambda t: (t @ powers, powers), metres)
    yield Case("braking_distance", *braking, [0, 0, 0], (1e-9, 1e-8, 1e-3), cause="scaling")

    seconds = np.linspace(0, 0.005, 20)

    def charging(t):
        left = np.exp(-t[1] * seconds)
        return t[0] * (1 - left), [1 - left, t[0] * seconds * left]

    capacitor = fit(charging, charging([5, 2000])[0] + 0.03 * random.normal(size=20))
    yield Case("capacitor", *capacitor, [3, 1000], (0.01, 0.3, 3), cause="scaling")


def cases():
    for group in (regressions, curves, likelihoods, surfaces, toys, mistakes):
        yield from group()


if __name__ == "__main__":
    import gdutils

    print("descents {}, with a fault {}: {}".format(*judge(gdutils, cases())))
