"""What the lessons' prose says, where no stored output shows it for nbval to check."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gdutils as gd
from tests.lessons.running import PAGES, cells, run_all, run_once


def lesson(number):
    scope, panels = run_once(number)
    return SimpleNamespace(**scope, panels=panels)


def caption(panel, **values):
    for name, value in values.items():
        panel.controls[name].value = value
    return panel.caption


def test_lesson_1():
    bowl, tangent, knobs, compass, _ = (it := lesson(1)).panels
    assert "theta is 3.0000" in caption(bowl, eta=0.5, n_iters=1)
    assert "theta is 6.0000" in caption(bowl, eta=1, n_iters=49)
    assert "left the picture" in caption(bowl, eta=1.1)
    assert "really changes by -" in caption(tangent, eta=0.99)
    assert "really changes by +" in caption(tangent, eta=1.0)
    assert "mean of r is 0.00, and the mean of r·x is -" in caption(knobs, b=4, w=1)
    assert "loss is 0.04" in caption(knobs, b=1.2, w=1.95)

    def rise(degrees):
        one, two = [1.5, 0.5] + 1e-6 * np.array([f(np.radians(degrees)) for f in (np.cos, np.sin)])
        return (one**2 + 3 * two**2 - 3) / 1e-6

    assert (max(range(360), key=rise), min(range(360), key=rise)) == (45, 225)
    for degrees in (45, 135, 200, 225, 315):
        assert f"slope is {round(rise(degrees), 2) + 0:.2f}" in caption(compass, direction=degrees)
    assert_allclose(it.gradient, [-168, -2135, -29075])
    assert_allclose(it.gradient, gd.LeastSquares(it.X[:, 1:], it.ys).gradient(np.ones(3)))
    assert_allclose(gd.descend(gd.LeastSquares(it.x, it.y), [0, 0], 0.05, 1).theta, [0.7, 2.488])
    line = gd.LeastSquares(it.x, it.y)
    thetas = gd.descend(line, [0, 0], 0.02, 1000).thetas
    assert np.abs(line.X @ (thetas[10] - line.solution)).max() < 0.5
    assert 200 < np.argmax(np.abs(thetas - line.solution).max(axis=1) < 0.05) < 1000
    b = w = 0
    for _ in range(3000):
        b, w = it.buggy_step(b, w, it.x, it.y, 0.05)
    assert_allclose([w, b], np.polyfit(it.x, it.y, 1))


def test_lesson_2():
    it = lesson(2)
    theta, run = it.start, it.two_rate_run
    for step in range(1, 1001):
        theta = it.summed_step(theta, it.X, it.y)
        assert_allclose(run.thetas[step], theta)
    assert run.losses[0] / run.losses[-1] > 50_000
    assert run.thetas[1, 2] > 2 and run.thetas[1, 0] < 100  # too bent, and far too low
    assert gd.descend(it.quadratic, it.start, [5e-4, 5e-5, 5e-5], 1000).theta[1] > 20  # it tilts
    assert np.corrcoef(it.scaled.X[:, 1:].T)[0, 1] > 0.96  # they still rise together


def test_lesson_3():
    it = lesson(3)
    for eta, run in it.four_runs.items():
        assert_allclose(run.thetas, (1 - 4 * eta) ** np.arange(len(run.thetas)))
    assert "0.90, and the steep error by 0.00" in caption(it.panels[0], eta=0.05)
    one, two = np.random.default_rng(0).normal(size=(2, 9))
    turned = ((one + two) ** 2 + 10 * (two - one) ** 2) / 2
    assert_allclose(turned, 5.5 * one**2 - 9 * one * two + 5.5 * two**2)
    assert_allclose(it.H, 2 * np.array([[1, it.x.mean()], [it.x.mean(), np.mean(it.x**2)]]))
    assert it.raw_line.eta_limit == pytest.approx(0.03802, abs=5e-6)
    statuses = [gd.descend(it.raw_line, [0, 0], eta, 100).status for eta in (0.037, 0.038, 0.0383)]
    assert statuses == ["out_of_steps", "out_of_steps", "diverged"]
    for share in np.linspace(0.01, 1.1, 110):
        run = gd.descend(it.raw_line, [0, 0], share * it.raw_line.eta_limit, 60)
        assert abs(run.theta[0] - it.raw_line.solution[0]) > 1
    standard = it.raw_line.standardized()
    assert gd.descend(standard, [0, 0], standard.eta_limit / 2, 1).status == "converged"
    disguised = gd.descend(it.disguised, np.zeros(3), 1, 50)
    assert_allclose(
        gd.descend(it.quadratic, np.zeros(3), it.two_rates, 50).losses, disguised.losses
    )
    kappas = np.array([it.condition(p) for p in (it.quadratic, it.disguised, it.standard)])
    assert_allclose(np.sqrt(kappas[0] / kappas[1:]), [3.3, 40], rtol=0.02)
    steps = np.array([np.argmax(errors < 0.001) for errors in it.race_errors.values()])
    assert steps.tolist() == [626_309, 73_321, 46_351, 362]
    assert set((steps / kappas[[0, 1, 1, 2]]).round()) <= {5, 6, 7, 8}
    for ratio in np.geomspace(1, 1e6, 25):  # no other pair of rates makes a much rounder valley
        stretched = gd.LeastSquares(it.quadratic.X * [ratio**0.5, 1, 1], it.quadratic.y, False)
        assert it.condition(stretched) > 0.97 * kappas[1]


def test_lesson_4():
    it = lesson(4)
    errors = it.errors_by_epsilon
    assert 1e-14 < it.relative_error(it.derived_slopes, it.measured_slopes) < 1e-11
    assert 1e-6 < min(errors, key=errors.get) < 1e-3 and min(errors.values()) < 1e-9
    for seed in range(20):  # the rule of thumb
        theta = np.random.default_rng(seed).normal(size=11)
        measured = it.numerical_gradient(it.loss, theta, 1e-5)
        assert it.relative_error(it.derived_gradient(theta), measured) < 1e-7
        assert it.relative_error(it.derived_gradient(theta) + 0.01 * theta, measured) > 1e-4
    for eta, status in ((0.25, "out_of_steps"), (0.285, "diverged")):
        derived, numerical = (caption(p, eta=eta, n_iters=300) and p.run for p in it.panels[1:3])
        assert derived.status == numerical.status == status
        assert_allclose(derived.theta, numerical.theta, rtol=1e-6)
        twins = [[(a.get_xlim(), a.get_ylim()) for a in p.figure.axes] for p in it.panels[1:3]]
        assert_allclose(*twins, rtol=1e-6)
    assert it.buggy_numerical(it.small.loss, [0, 0]).all()  # a list escapes the bug


def test_lesson_5():
    it = lesson(5)
    for cap, steps in ((10_000, 10_000), (20_000, 12_631)):
        counted = gd.Counted(it.derived)
        it.descend(counted, n_iters=cap)
        assert counted.calls == steps
    (panel,) = it.panels
    for n_iters, words in ((0, "nothing to compare"), (2000, "2,000 of 2,000 steps, and diverged")):
        caption(panel, eta=0.5, n_iters=n_iters)
        panel.button.click()
        assert words in panel.caption
    assert panel.caption.count("2,000 of") == 1  # the numerical run stops early
    panel.stop.click()
    assert "button" in panel.error
    panel.button.click()


def test_lesson_6():
    it = lesson(6)
    upper = it.known["body_mass_g"] > 4300 + 450 * (it.known["bill_depth_mm"] - 16.5)
    species = [it.known["species"][part].value_counts(normalize=True) for part in (upper, ~upper)]
    assert species[0]["Gentoo"] > 0.9 and species[1][["Adelie", "Chinstrap"]].sum() > 0.99
    early, late = it.fit.thetas[100], it.fit.theta
    assert np.mean((it.X @ early > 0) != (it.X @ late > 0)) < 0.01  # the boundary stays
    assert np.linalg.norm(late) > 1.1 * np.linalg.norm(early)
    z = np.linspace(-5, 5, 11)
    chance = 1 / (1 + np.exp(-z))
    assert_allclose([it.sample_loss(z, 1), it.sample_loss(z, 0)], -np.log([chance, 1 - chance]))


def run(problem, start, eta, n_iters, method=gd.steps, **options):
    method = partial(method, **options) if options else method
    return gd.descend(problem, start, eta, n_iters, method=method, tol=0)


FINE_RATES = np.geomspace(1e-4, 10, 500)


def least_loss(problem, start, n_iters, method=gd.steps):
    """Give a loser every chance: any of many rates, and any step on the way."""
    return min(run(problem, start, eta, n_iters, method).losses.min() for eta in FINE_RATES)


def test_lesson_7_mini_batches():
    it = lesson(7)

    def distances(eta, n_iters=2000, method=it.mini_batches, **options):
        thetas = run(it.noisy_line, [-1, -1], eta, n_iters, method, data=it.noisy_line, **options)
        return np.linalg.norm(thetas.thetas - it.noisy_line.solution, axis=1)

    def jitter(eta, size):
        return distances(eta, 1000, size=size)[500:].mean()

    assert jitter(0.1, 2) > jitter(0.1, 20) and jitter(0.1, 2) > jitter(0.02, 2)
    whole = run(it.noisy_line, [-1, -1], 0.1, 50, it.on_the_line, size=200)
    assert_allclose(whole.thetas, gd.descend(it.noisy_line, [-1, -1], 0.1, 50).thetas)

    assert it.many_rows.curvatures[0] / it.many_rows.curvatures[-1] == pytest.approx(150, rel=0.05)
    batched = it.by_rows_in_a_step[10][1].losses[-100:]
    assert 5 * batched.max() < least_loss(it.many_rows, np.zeros(11), 10)
    assert least_loss(it.many_rows, np.zeros(11), 400) < batched.min()

    decayed = distances(0.1, method=it.decaying)
    for eta in np.geomspace(0.001, 0.5, 12):  # no fixed rate is good both early and late
        fixed = distances(eta)
        assert max(fixed[s].mean() / decayed[s].mean() for s in (np.s_[40:60], np.s_[-200:])) > 5
    calm = distances(0.003)
    assert np.argmax(calm < 0.2) > 300 and 0.5 < calm[-200:].mean() / decayed[-200:].mean() < 2


def test_lesson_7_momentum_and_adam():
    it = lesson(7)
    plain, heavy, heaviest = (
        run(it.valley, [-3, 1], it.plain_eta, 60, it.momentum, beta=b) for b in (0, 0.5, 0.95)
    )
    best_plain = least_loss(it.valley, [-3, 1], 60)
    assert plain.losses[-1] < 1.05 * best_plain and heavy.losses[-1] < best_plain / 5
    assert abs(heavy.thetas[12:, 1]).max() < abs(plain.thetas[12, 1]) / 10
    paces = [np.log(r.thetas[60, 0] / r.thetas[30, 0]) for r in (plain, heavy)]
    assert 1.9 < paces[1] / paces[0] < 2.3
    assert heaviest.thetas[:, 0].max() > 0.5 and heaviest.losses[-6:].max() > heavy.losses[-1]
    for beta in (0.5, 0.95):
        caption(it.momentum_panel, beta=beta)
        it.momentum_panel.why.click()
        assert it.momentum_panel.eta.limit == pytest.approx((1 + beta) * 0.01, rel=0.04)

    for kappa in (10, 1000):  # the table, against the roots of the step's own recurrence
        eta, beta = np.meshgrid(np.linspace(0, 4 / kappa, 800), np.linspace(0, 1, 800))
        middles = [(1 + beta - eta * c) / 2 + 0j for c in (1, kappa)]
        factors = np.max([abs(m + s * np.sqrt(m**2 - beta)) for m in middles for s in (1, -1)], 0)
        assert factors[0].min() == pytest.approx((kappa - 1) / (kappa + 1), abs=3e-3)
        assert factors.min() == pytest.approx((kappa**0.5 - 1) / (kappa**0.5 + 1), abs=3e-3)
    growth = np.divide(it.counts[10_000], it.counts[100])
    assert 99 < growth[0] < 101 and 10 < growth[1] < 13

    assert_allclose(run(it.valley, [-3, 1], 0.2, 1, it.adam).theta, [-2.8, 0.8])
    assert next(iter(it.runs.values())).losses[-6:].max() < best_plain / 10
    assert run(it.gorge, [-3, 1], 0.001, 60, it.momentum).status == "diverged"


def test_lesson_7_flat_ground_and_convexity():
    it = lesson(7)
    assert np.sum(abs(run(it.saddle, [1.5, 1e-8], 0.05, 130).losses - 1) < 0.05) > 60
    assert it.two_valleys.gradient(0.12) > 0 > it.two_valleys.gradient(0.14)
    ends = [run(it.two_valleys, 1.5, 0.02, 200, it.momentum, beta=b).theta for b in (0, 0.5, 0.9)]
    assert np.sign(ends).tolist() == [1, 1, -1] and run(it.two_valleys, 1.5, 0.2, 1).theta < 0

    def is_convex(loss, size):
        pairs = np.random.default_rng(0).normal(1, 3, size=(300, 2, size))
        return all(loss((a + b) / 2) <= (loss(a) + loss(b)) / 2 + 1e-9 for a, b in pairs)

    six, eight, t = lesson(6), lesson(8), np.linspace(0, 1, 9)
    assert is_convex(it.noisy_line.loss, 2) and is_convex(six.classifier.loss, 3)
    assert is_convex(lambda theta: np.log(np.cosh(six.X @ theta - six.y)).mean(), 3)
    assert not is_convex(lambda p: np.mean((p[0] * np.exp(-p[1] * t) - np.exp(-t)) ** 2), 2)
    assert not is_convex(eight.on_moons.prepare(eight.first_weights)[0].loss, 17)


def test_lesson_8():
    it = lesson(8)

    def one_sample(p):
        z = p[2] * np.tanh(p[0] * it.x + p[1]) + p[3]
        return np.log(1 + np.exp(z)) - it.y * z

    slopes = gd.numerical_gradient(one_sample, [it.w1, it.b1, it.w2, it.b2])
    assert_allclose([it.dw1, it.db1, it.dw2, it.db2], slopes)
    assert gd.check_gradient(it.on_moons.loss, it.on_moons.gradient, it.first_weights)
    bent = it.trained["random"]
    assert np.mean((it.forward(bent.theta, it.moons)[1] > 0) == it.moon_labels) > 0.95
    for eta in np.geomspace(0.03, 10, 12):
        equal = run(it.on_moons, it.equal_weights, eta, 300)
        assert equal.losses.min() > 3 * bent.losses[-1]
    assert bent.losses[30] == pytest.approx(it.trained["equal"].losses[-1], rel=0.05)
    zeros = {name: 0 * np.asarray(part) for name, part in it.equal_weights.items()}
    stays = run(it.on_moons, zeros, 2, 50).theta
    assert not stays["W1"].any() and not stays["w2"].any()

    W = run(it.species, np.zeros((3, 3)), 1, 50).theta
    assert np.mean((it.X @ W).argmax(axis=1) == it.Y.argmax(axis=1)) > 0.9
    assert it.softmax_loss(W, it.X, it.Y) == pytest.approx(
        -np.mean(np.log(it.softmax(it.X @ W)[it.Y == 1]))
    )
    assert (np.diff(it.long_run.losses) < 0).all()
    assert it.held_out_losses[-1] > 3 * min(it.held_out_losses) and 100 < it.best_step < 1000
    expected = f"Held out: loss {min(it.held_out_losses):.2f}"
    assert expected in caption(it.panels[-1], n_iters=it.best_step)


def test_the_starred_faults_pass_the_gradient_check_and_each_item_runs_alone():
    code = [cell.source for cell in cells(PAGES[-1]) if cell.cell_type == "code"]
    for item in code[1:]:
        exec(f"{code[0]}\n{item}", {})
    it = SimpleNamespace(**run_all(PAGES[-1])[0])
    assert gd.check_gradient(*it.three_layers.functions, np.full(3, 0.5))
    assert gd.check_gradient(*it.broadcast.functions, [3, 3])
    assert gd.check_gradient(
        lambda t: np.mean(np.logaddexp(0, it.X @ t) - it.signs * (it.X @ t)),
        lambda t: it.X.T @ (it.sigmoid(it.X @ t) - it.signs) / 5,
        [0, 0],
    )
