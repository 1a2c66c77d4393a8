"""The panel for a descent: its buttons, what it costs in calls, and how it fails."""

import asyncio
import pickle
import re
from contextlib import suppress

import ipywidgets as widgets
import numpy as np
import pytest
from numpy.testing import assert_allclose

import gdutils as gd
from gdutils.panels import explore as explorer
from gdutils.support import progress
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


def test_a_move_calls_only_what_it_needs(base):
    loss, gradient = gd.Counted(base.loss), gd.Counted(base.gradient)
    panel = gd.explore(gd.Problem(loss, gradient), [0, 0], 0.001, 100)

    def calls_for(control, value):
        loss.calls = gradient.calls = 0
        control.value = value
        assert loss.calls <= gradient.calls + 3  # the rest leave a model that stores theta in order
        return gradient.calls

    assert calls_for(panel.n_iters, 50) == calls_for(panel.n_iters, 5) == 0
    assert calls_for(panel.n_iters, 110) == 10
    assert calls_for(panel.eta, 0.002) == 110
    assert calls_for(panel.width, 300) == loss.calls == 0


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
    with suppress(KeyboardInterrupt):  # which must also stop the cell that set the value
        panel.n_iters.value = 50
    assert re.match("RuntimeError|Interrupted", panel.error)
    assert 'role="alert"' in frame(panel) and "<b>" not in frame(panel)
    broken.clear()
    panel.n_iters.value = 60
    assert not panel.error
    assert_allclose(panel.run.thetas, gd.descend(base, [0, 0], 0.01, 60).thetas)


def test_slow_work_shows_progress_and_can_be_stopped(base, monkeypatch):
    monkeypatch.setattr(progress, "REFRESH", -1)  # every step counts as slow
    monkeypatch.setattr(explorer, "SLOW_RUN", -1)

    async def use():
        panel = gd.explore(gd.Problem(base.loss, base.gradient), [0, 0], 0.01, 10)
        assert len(panel._run.losses) == 11  # the stored picture is of the finished run
        panel.eta.value = 0.02
        assert panel.caption == "Working. Step 1 of 10." and not panel.stop.disabled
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


def test_a_cell_leaves_no_work_behind(base, monkeypatch):
    monkeypatch.setattr(progress, "REFRESH", -1)
    request = {"content": {"code": "panel.eta.value = 0.02"}}

    async def use():
        panel = gd.explore(gd.Problem(*base.functions), [0, 0], 0.01, 10)
        monkeypatch.setattr("gdutils.panels.lifetime.cell_request", lambda: request)
        panel.eta.value = 0.02
        assert panel.caption.startswith("Out of steps") and panel.stop.disabled

    asyncio.run(use())


def traces(panel):
    return list(panel.layers.scene.plots[0].drawings)


def test_keep_and_clear(base):
    panel = gd.explore(base, [0, 0], 0.01, 9)
    kept = panel.run
    panel.keep_button.click()
    panel.eta.value = 0.1
    assert [trace.label for trace in traces(panel)] == ["eta 0.01", "eta 0.1"]
    assert traces(panel)[0].run is kept
    panel.n_iters.value = 3
    assert [trace.label for trace in traces(panel)] == ["eta 0.01, 9 steps", "eta 0.1, 3 steps"]
    for n_iters in range(8):
        panel.n_iters.value = n_iters
        panel.keep_button.click()
    assert len({trace.colour for trace in traces(panel)}) == len(traces(panel)) == 6
    panel.clear_button.click()
    assert [trace.label for trace in traces(panel)] == [""] and panel.clear_button.disabled


def test_a_label_has_the_colour_of_its_line(base):
    panel = gd.explore(base, [0, 0], 0.01, 9)
    panel.keep()
    panel.eta.value = 0.2
    assert re.search('class="orange[^>]*>eta 0.01<', frame(panel))
    assert re.search('class="red[^>]*>eta 0.2', frame(panel)) and '"line red"' in frame(panel)
    assert '"line orange"' in panel.still.value and "blue" not in frame(panel)


@pytest.mark.parametrize("eta", [1e-9, 0.005, 5, [0.5, 0.5]])
@pytest.mark.parametrize("own", [False, True])
def test_try_it_follows_the_advice(base, eta, own):
    panel = gd.explore(gd.Problem(*base.functions) if own else base, [0, 0], eta, 5)
    assert panel.try_it.disabled == own and ("Try" in panel.caption) != own
    panel.why.click()
    retry = panel.run.retry
    assert not panel.try_it.disabled and panel.caption == panel.run.explanation
    panel.try_it.click()
    assert [slider.value for slider in panel.etas] == np.ravel(retry["eta"]).tolist()
    assert panel.n_iters.value == retry["n_iters"]
    assert panel.run.status == "converged" and panel.try_it.disabled


def test_the_mark_shows_where_it_is_exact_or_has_been_asked_for(base):
    assert gd.explore(base, [0, 0], 0.01, 5).eta.limit == base.eta_limit
    panel = gd.explore(gd.Problem(*base.functions), [0, 0], 0.01, 5)
    assert not panel.eta.red.value
    panel.why.click()
    assert "limit 0.1803" in panel.eta.red.value and panel.why.disabled
    panel.eta.value = 0.02
    assert panel.eta.red.value and not panel.why.disabled and panel.caption == panel.run.headline
    panel.starts[0].value = 0.5
    assert not panel.eta.red.value


def test_why_can_be_stopped(base, monkeypatch):
    monkeypatch.setattr(progress, "REFRESH", -1)

    async def use():
        loss = gd.Counted(base.loss)
        panel = gd.explore(gd.Problem(loss, base.gradient), [0, 0], 0.001, 10)
        panel.why.click()
        assert panel.caption.startswith("Working")
        panel.stop.click()
        calls = loss.calls
        await asyncio.sleep(0.05)
        assert "Stopped" in panel.error and loss.calls == calls

    asyncio.run(use())


def test_further_controls_go_to_the_method(base):
    beta = widgets.FloatSlider(0.5, max=0.99)
    panel = gd.explore(base, [0, 0], 0.05, 20, method=momentum, beta=beta)
    for value in (0, 0.9):
        beta.value = value
        run = gd.descend(base, [0, 0], 0.05, 20, method=lambda *a, b=value: momentum(*a, b))
        assert_allclose(panel.run.thetas, run.thetas)
        panel.why.click()
        assert panel.eta.limit == pytest.approx((1 + value) * base.eta_limit, rel=0.05)
    with pytest.raises(ValueError, match="gamma"):
        gd.explore(base, [0, 0], 0.05, 20, method=momentum, gamma=beta)


def test_the_mark_is_that_of_the_method_in_use(quadratic):
    panel = gd.explore(quadratic, [1, 1, 1], 0.1, 100, method=adam)
    panel.why.click()
    assert panel.eta.limit > 1


def test_sliders_move_the_start(base):
    panel = gd.explore(base, [0, 0], 0.1, 5)
    panel.starts[1].value = 3
    assert_allclose(panel.run.thetas, gd.descend(base, [0, 3], 0.1, 5).thetas)


@pytest.mark.parametrize("control", ["eta", "n_iters"])
def test_the_present_functions_are_judged(base, control, monkeypatch):
    penalty = [0]
    problem = gd.Problem(
        lambda t: base.loss(t) + t @ t, lambda t: base.gradient(t) + penalty[0] * t
    )
    panel = gd.explore(problem, [0, 0], 0.05, 1000)
    assert panel.run.cause == "wrong_gradient"
    penalty[0] = 2
    monkeypatch.setattr(explorer, "cells_run", lambda: 7)  # as the cell that did it would
    panel.controls[control].value *= 2
    assert panel.run.status == "converged"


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
