"""The panel for a descent: its buttons, what it costs in calls, and how it fails."""

import asyncio
import pickle
import re

import ipywidgets as widgets
import numpy as np
import pytest
from numpy.testing import assert_allclose

import gdutils as gd
from gdutils.panels import explore as explorer
from tests.descent.run_cases import adam
from tests.lessons.running import frame, sweep
from tests.methods import momentum


def bowl(size):
    return gd.Problem(lambda t: np.sum((t - 3) ** 2), lambda t: 2 * (t - 3)), np.zeros(size)


def one_column(x, y, intercept=True):
    return gd.LeastSquares(x, y, intercept), np.zeros(1 + intercept)


@pytest.mark.parametrize(
    ("problem", "start"),
    [
        bowl(()),
        bowl(2),
        bowl((2, 2)),
        bowl(30),
        (bowl(2)[0], [3, 3]),
        (gd.Problem(lambda t: t - np.log(t), lambda t: 1 - 1 / t), 5),
        (gd.Problem(lambda t: -np.sum(t**2), lambda t: -2 * t), [1, 2]),
        (gd.Problem(lambda t: 0.0, np.zeros_like), [0, 0]),
        (gd.Problem(lambda t: t @ t, lambda t: -2 * t), [1, 2]),
        one_column([1], [2]),
        one_column([1, 2, 3], [0, 0, 0]),
        one_column([0, 0], [1, 2], intercept=False),
        one_column([1e3, 2e3, 4e3], [1e-9, 2e-9, 5e-9]),
        one_column([1, 2, 3], [3, 5, 7], intercept=False),
        (gd.LeastSquares(*gd.linear_data(5, 200)), np.zeros(201)),
    ],
)
def test_any_problem_survives_both_ends(problem, start):
    panel = gd.explore(problem, start, 0.01, 20)
    sweep(panel)
    panel._repr_mimebundle_()


@pytest.mark.parametrize(("size", "sliders"), [(3, 3), (9, 1)])
def test_rates_that_all_differ(size, sliders):
    problem, start = bowl(size)
    eta = np.linspace(0.01, 0.1, size)
    panel = gd.explore(problem, start, eta, 1)
    assert len(panel.etas) == sliders
    for slider in panel.etas:
        slider.value *= 2
    assert_allclose(panel.run.theta, 2 * eta * 6)


def test_steps_contours_and_advice_are_reused(base):
    loss, gradient = gd.Counted(base.loss), gd.Counted(base.gradient)
    panel = gd.explore(gd.Problem(loss, gradient), [0, 0], 0.001, 100)

    def calls_for(control, value):
        loss.calls = 0
        control.value = value
        return loss.calls

    # Every move looks at the present functions, and at the ground where the run ends.
    overhead = calls_for(panel.n_iters, 50)
    assert overhead <= 13 and calls_for(panel.n_iters, 5) == overhead
    per_block = 3  # one call to resume, and two to look for convergence
    assert calls_for(panel.n_iters, 110) <= overhead + 10 + 2 * per_block
    assert calls_for(panel.eta, 0.002) <= overhead + 111 + 3 * per_block


def test_a_move_never_reads_the_data_again(quadratic):
    panel = gd.explore(quadratic, [1, 1, 1], [0.05, 5e-5, 5e-5], 100)
    quadratic.X = quadratic.y = None
    sweep(panel)


@pytest.mark.parametrize("error", [RuntimeError("<b>$1 $2</b>"), KeyboardInterrupt()])
def test_an_error_shows_and_the_panel_recovers(base, error):
    broken = []

    def gradient(theta):
        if broken:
            raise error
        return base.gradient(theta)

    panel = gd.explore(gd.Problem(base.loss, gradient), [0, 0], 0.01, 10)
    broken.append(True)
    panel.n_iters.value = 50
    assert re.match("RuntimeError|Interrupted", panel.error)
    assert 'role="alert"' in frame(panel) and "<b>" not in frame(panel)
    broken.clear()
    panel.n_iters.value = 60
    assert not panel.error
    assert_allclose(panel.run.thetas, gd.descend(base, [0, 0], 0.01, 60).thetas)


def test_slow_work_shows_progress_and_can_be_stopped(base, monkeypatch):
    monkeypatch.setattr(explorer, "SLICE", -1)  # every step counts as slow
    monkeypatch.setattr(explorer, "SLOW_RUN", -1)
    monkeypatch.setattr("gdutils.descent.history.PAUSE_EVERY", -1)

    async def use():
        panel = gd.explore(gd.Problem(base.loss, base.gradient), [0, 0], 0.01, 10)
        assert len(panel._run.losses) == 11  # the stored picture is of the finished run
        panel.eta.value = 0.02
        assert panel.caption == "Working: step 1 of 10."
        panel.stop.click()
        await asyncio.sleep(0.05)
        assert "Stopped" in panel.error
        panel.n_iters.value = 5
        for _ in range(1000):
            if panel.caption.startswith("Working"):
                await asyncio.sleep(0.01)
        assert "after 5 steps" in panel.caption and not panel.eta.slider.continuous_update
        panel.n_iters.value = 50
        assert len(panel.run.losses) == 51

    asyncio.run(use())


def test_keep_and_clear(base):
    panel = gd.explore(base, [0, 0], 0.01, 9)
    kept = panel.run
    panel.tools.keep.click()
    panel.eta.value = 0.1
    (pen,) = panel.scene.kept.values()
    assert_allclose(pen.artists["path"].get_xydata(), kept.thetas)
    assert "eta 0.01, 9 steps" in [text.get_text() for text in panel.figure.legends[0].get_texts()]
    for n_iters in range(8):
        panel.n_iters.value = n_iters
        panel.tools.keep.click()
    assert len({pen.colour for pen in panel.scene.kept.values()}) == len(panel.scene.kept) == 5
    panel.tools.clear.click()
    assert not panel.scene.kept and pen.artists["path"].axes is None and panel.tools.clear.disabled


@pytest.mark.parametrize("eta", [1e-9, 0.005, 5, [0.5, 0.5]])
@pytest.mark.parametrize("own", [False, True])
def test_try_it_follows_the_advice(base, eta, own):
    panel = gd.explore(gd.Problem(*base.functions) if own else base, [0, 0], eta, 5)
    retry = panel.run.retry
    assert not panel.tools.try_it.disabled
    panel.tools.try_it.click()
    assert [slider.value for slider in panel.etas] == np.ravel(retry["eta"]).tolist()
    assert panel.n_iters.value == retry["n_iters"] <= panel.figure.axes[-2].get_xlim()[1]
    assert panel.run.status == "converged" and panel.tools.try_it.disabled


def test_further_controls_go_to_the_method(base):
    beta = widgets.FloatSlider(0.5, max=0.99)
    panel = gd.explore(base, [0, 0], 0.05, 20, method=momentum, beta=beta)
    for value in (0, 0.9):
        beta.value = value
        run = gd.descend(base, [0, 0], 0.05, 20, method=lambda *a, b=value: momentum(*a, b))
        assert_allclose(panel.run.thetas, run.thetas)
        assert panel.eta.limit == pytest.approx((1 + value) * base.eta_limit, rel=0.05)
    with pytest.raises(ValueError, match="gamma"):
        gd.explore(base, [0, 0], 0.05, 20, method=momentum, gamma=beta)


def test_the_mark_is_that_of_the_method_in_use(quadratic):
    assert gd.explore(quadratic, [1, 1, 1], 0.1, 100, method=adam).eta.limit > 1


def test_sliders_move_the_start(base):
    panel = gd.explore(base, [0, 0], 0.1, 5)
    panel.starts[1].value = 3
    assert_allclose(panel.run.thetas, gd.descend(base, [0, 3], 0.1, 5).thetas)


@pytest.mark.parametrize("control", ["eta", "n_iters"])
def test_the_present_functions_are_judged(base, control):
    penalty = [0]
    problem = gd.Problem(
        lambda t: base.loss(t) + t @ t, lambda t: base.gradient(t) + penalty[0] * t
    )
    panel = gd.explore(problem, [0, 0], 0.05, 1000)
    assert panel.run.cause == "wrong_gradient"
    penalty[0] = 2
    panel.controls[control].value *= 2
    assert panel.run.status == "converged"


def test_the_picture_does_not_wait_for_the_advice(base, monkeypatch):
    monkeypatch.setattr(explorer, "ADVICE_SLICE", -1)

    async def use():
        panel = gd.explore(gd.Problem(*base.functions), [0, 0], 1e-4, 10)
        assert "<path" in frame(panel) and "too small" not in frame(panel)
        while panel._job:
            await asyncio.sleep(0.001)
        assert "too small" in frame(panel) and panel.eta.limit == pytest.approx(base.eta_limit)

    asyncio.run(use())


def test_very_many_parameters():
    panel = gd.explore(*bowl(60_000), 0.1, 50)
    assert not panel.error and len(panel.run.losses) == 51


def test_a_run_is_its_own_and_can_be_pickled(quadratic):
    panel = gd.explore(quadratic.standardized(), [0, 0, 0], 0.1, 10)
    run = pickle.loads(pickle.dumps(panel.run))
    panel.run.thetas[:] = panel.run.losses[:] = 0
    panel.n_iters.value = 5
    assert_allclose(panel.run.thetas, run.thetas[:6])
    assert str(run) == str(
        gd.descend(pickle.loads(pickle.dumps(quadratic)).standardized(), [0, 0, 0], 0.1, 10)
    )
