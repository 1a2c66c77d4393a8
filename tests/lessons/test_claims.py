"""What the lessons' prose says, where no stored output shows it for nbval to check."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gdutils as gd
from tests.lessons.running import LESSONS, cells, run_once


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
        theta = it.buggy_step(theta, it.X, it.y)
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
        run = gd.descend(it.raw_line, [0, 0], share * it.raw_line.eta_limit, 20)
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
    assert steps.tolist() == [626_309, 73_321, 362]
    assert set((steps / kappas).round()) <= {6, 7, 8}


def test_lesson_4():
    it = lesson(4)
    errors = it.errors_by_epsilon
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


def test_lesson_7():
    it = lesson(7)

    def run(problem, start, eta, n_iters, method, **options):
        return gd.descend(problem, start, eta, n_iters, method=partial(method, **options), tol=0)

    def jitter(eta, size):
        return (
            run(it.noisy_line, [-1, -1], eta, 1000, it.mini_batches, size=size).thetas[500:].std(0)
        )

    assert (jitter(0.1, 2) > jitter(0.1, 20)).all() and (jitter(0.1, 2) > jitter(0.02, 2)).all()
    whole = run(it.noisy_line, [-1, -1], 0.1, 50, it.mini_batches, size=200)
    assert_allclose(whole.thetas, gd.descend(it.noisy_line, [-1, -1], 0.1, 50).thetas)

    gentle, steep = np.linalg.eigh(it.narrow.X.T @ it.narrow.X)[1].T
    plain, heavy = (run(it.narrow, [0, 0], 0.01, 100, it.momentum, beta=b) for b in (0, 0.8))
    gaps = [r.thetas - it.narrow.solution for r in (plain, heavy)]
    crossings = [np.sum(np.diff(np.sign(gap[:30] @ steep)) != 0) for gap in gaps]
    assert crossings[0] == 0 and crossings[1] > 5 and (np.diff(heavy.losses) > 0).any()
    paces = [np.log((gap[100] @ gentle) / (gap[50] @ gentle)) for gap in gaps]
    assert 4.5 < paces[1] / paces[0] < 6
    ends = [run(it.narrow, [0, 0], 0.01, 100, it.momentum, beta=b).losses[-1] for b in (0.9, 0.95)]
    assert ends[0] < ends[1]
    for beta in (0.5, 0.95):
        caption(it.momentum_panel, eta=0.01, beta=beta)
        it.momentum_panel.why.click()
        assert it.momentum_panel.eta.limit == pytest.approx((1 + beta) * 0.03802, rel=0.02)
    for share, status in ((1.7, "converged"), (1.9, "diverged")):  # either side of 1 + beta
        assert (
            run(it.narrow, [0, 0], share * it.narrow.eta_limit, 1000, it.momentum).status == status
        )

    assert_allclose(run(it.lopsided, [-3, 1], 0.2, 1, it.adam).theta, [-2.8, 0.8])
    left = [
        np.argmax(run(it.saddle, [1.5, 1e-8], 0.05, 130, m).losses < 0.5)
        for m in (it.momentum, it.plain)
    ]
    assert 30 < left[0] < left[1]
    assert it.valleys.gradient(0.12) > 0 > it.valleys.gradient(0.14)
    ends = [run(it.valleys, 1.5, 0.02, 200, it.momentum, beta=b).theta for b in (0, 0.5, 0.9)]
    assert np.sign(ends).tolist() == [1, 1, -1]

    network = it.panels[-1]
    caption(network, eta=0.3, n_iters=300, beta=0.9)
    assert np.mean((it.forward(network.run.theta, it.moons)[1] > 0) == it.moon_labels) > 0.95
    with_momentum = network.run.losses[-1]
    caption(network, beta=0)
    assert network.run.losses[-1] > 2 * with_momentum


def test_lesson_7_trains_with_the_students_own_gradient(capsys):
    it = lesson(7)
    solution = [cell.source for cell in cells(LESSONS[6]) if "<summary>" in cell.source][-1]
    scope = vars(it).copy()
    exec(solution.split("```")[1].removeprefix("python"), scope)
    backward = gd.Counted(scope["backward"])
    it.network_panel(it.moons, it.moon_labels, it.first_weights, it.momentum, backward)
    assert "your backward pass" in capsys.readouterr().out and backward.calls > 300
