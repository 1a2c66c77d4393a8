"""The panel: what it draws, what it costs in calls, and how it fails."""

import asyncio
import base64
import gc
import logging
import re
import tracemalloc
from xml.etree import ElementTree

import ipywidgets as widgets
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from numpy.testing import assert_allclose

import gdutils as gd
from gdutils.figures import plots
from gdutils.panels import explore as explorer
from gdutils.saving import keep_pictures
from tests.lessons.running import frame, sweep


def bowl(size):
    return gd.Problem(lambda t: np.sum((t - 3) ** 2), lambda t: 2 * (t - 3)), np.zeros(size)


def test_the_plots_show_the_run(quadratic):
    panel = gd.explore(quadratic, [1, 1, 1], 5e-5, 1000)
    for eta, n_iters in ((2e-5, 137), (8e-5, 3), (8e-5, 100_000)):
        before = frame(panel)
        panel.eta.value, panel.n_iters.value = eta, n_iters
        run, (fit, loss, traces) = gd.descend(quadratic, [1, 1, 1], eta, n_iters), panel.plots
        assert_allclose(panel.run.thetas, run.thetas, rtol=1e-8, atol=1e-8)
        x, y = fit.curve.get_data()
        assert_allclose(y, np.polyval(run.theta[::-1], x))
        steps, losses = loss.curve.get_data()
        assert steps[-1] == n_iters
        assert_allclose(losses, run.losses[steps.astype(int)])
        assert_allclose([trace[-1, 1] for trace in traces.traces.get_segments()], run.theta)
        assert panel.caption == run.explanation
        assert frame(panel) != before and f"{run.theta[0]:.6g}" in frame(panel)


def test_a_standardised_curve_is_drawn_in_the_original_units(quadratic):
    x, y = gd.explore(quadratic.standardized(), [0, 0, 0], 0.4, 1000).plots[0].curve.get_data()
    assert_allclose(y, 2 * x**2 + 500)


def test_several_features_draw_predicted_against_actual():
    X, _ = gd.linear_data(100_000, 3)
    panel = gd.explore(gd.LeastSquares(X, X @ [1, 2, 3]), np.zeros(4), 0.4, 5000)
    actual, predicted = panel.plots[0].dots.get_data()
    assert_allclose(predicted[::3], actual[::3], atol=1e-5)
    assert len(actual) < 500


def test_two_parameters_draw_the_path(base):
    panel = gd.explore(base, [0, 0], 0.1, 5)
    assert_allclose(panel.plots[-1].path.get_xydata(), panel.run.thetas)


def test_the_map_is_not_transposed():
    problem = gd.Problem(lambda t: t[0] ** 2 + 9 * t[1] ** 2, lambda t: [2, 18] * t)
    contours = gd.explore(problem, [1, 2], 0.05, 50).plots[-1].axes.collections[0]
    x, y = contours.get_paths()[2].vertices.T
    assert_allclose(x**2 + 9 * y**2, contours.levels[2], rtol=0.1)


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


@pytest.mark.parametrize("eta", [1e-9, 0.1, 50])
def test_the_eta_slider_spans_the_limit_and_marks_it(base, eta):
    slider = gd.explore(base, [0, 0], eta, 10).eta
    assert slider.value == eta
    assert 10**slider.min < base.eta_limit < 10**slider.max
    share = float(re.search(r"width: ([\d.]+)%", slider.row.children[1].value)[1]) / 100
    assert 10 ** (slider.min + share * (slider.max - slider.min)) == pytest.approx(0.1803, rel=0.02)
    notches = (np.log10(eta) - slider.min) / slider.step
    assert notches == pytest.approx(round(notches))


def test_each_of_two_rates_has_its_own_true_limit(quadratic):
    panel = gd.explore(quadratic, [1, 1, 1], [0.05, 5e-5, 5e-5], 100_000)
    for slider in panel.etas:
        opening = slider.value
        limit = float(re.search(r"limit ([\d.e-]+)", slider.row.children[1].value)[1])
        for factor in (1.01, 0.99):
            slider.value = factor * limit
            assert (panel.run.status == "diverged") == (factor > 1)
        slider.value = opening


@pytest.mark.parametrize(("size", "sliders"), [(3, 3), (9, 1)])
def test_rates_that_all_differ(size, sliders):
    problem, start = bowl(size)
    eta = np.linspace(0.01, 0.1, size)
    panel = gd.explore(problem, start, eta, 1)
    assert len(panel.etas) == sliders
    for slider in panel.etas:
        slider.value *= 2
    assert_allclose(panel.run.theta, 2 * eta * 6)


def test_play_stop_and_single_step(quadratic):
    panel = gd.explore(quadratic, [1, 1, 1], 5e-5, 1000)
    slider, seen = panel.n_iters, []
    slider.observe(lambda change: seen.append(len(panel.run.losses) - 1), "value")
    slider.step_button.click()
    slider.play.value = 0
    slider.play.playing = True
    while slider.play.playing:
        slider.play.value += 1
    assert seen[:5] == [1001, 0, 1, 2, 3] and seen[-1] == 100_000
    slider.play.playing = True
    assert slider.value == 0


def test_play_ends_with_the_run(base):
    panel = gd.explore(base.standardized(), [0, 0], 0.5, 50)
    panel.n_iters.play.playing = True
    for _ in range(2):
        panel.n_iters.play.value += 1
    assert not panel.n_iters.play.playing


def test_divergence_looks_like_divergence(base):
    panel = gd.explore(base, [0, 0], 0.1, 100_000)
    assert plots.RED.lower() not in frame(panel).partition("</svg>")[0]
    panel.eta.value = 0.8
    assert panel.plots[0].warning.get_visible()
    assert plots.RED.lower() in frame(panel).partition("</svg>")[0]
    assert panel.plots[1].curve.get_ydata()[-1] > panel.plots[1].axes.get_ylim()[1]


def test_thinning_keeps_a_zigzag():
    rows = plots.thinned(100_000)
    assert len(rows) < 200 and rows[0] == 0 and rows[-1] == 100_000
    assert set(rows[-4:] % 2) == {0, 1} and np.mean(np.diff(rows) == 1) > 0.5


def test_frames_are_clean_svg_that_cannot_clash(base):
    one, other = (frame(gd.explore(base, [0, 0], 0.1, 5)) for _ in range(2))
    assert "<style" not in one
    used = set(re.findall(r'(?:url\(|href=")#(\w+)', one))
    assert used and not any(name in other for name in used)
    svg = re.search("<svg.*</svg>", one, re.DOTALL)[0].replace("xlink:", "")
    assert len(list(ElementTree.fromstring(svg).iter("path"))) > 3


def test_steps_and_contours_are_reused(base):
    loss, gradient = gd.Counted(base.loss), gd.Counted(base.gradient)
    panel = gd.explore(gd.Problem(loss, gradient), [0, 0], 0.01, 100)
    panel.finish()
    loss.calls = gradient.calls = 0
    for n_iters in (50, 5, 100, 110):
        panel.n_iters.value = n_iters
    assert loss.calls == gradient.calls == 10
    panel.eta.value = 0.02
    assert loss.calls == 10 + 111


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
    monkeypatch.setattr(explorer, "SLOW", -1)

    async def use():
        panel = gd.explore(gd.Problem(base.loss, base.gradient), [0, 0], 0.01, 10)
        panel.eta.value = 0.02
        assert panel.caption == "Working: step 1 of 10."
        panel.stop.click()
        await asyncio.sleep(0.05)
        assert "Stopped" in panel.error
        panel.n_iters.value = 5
        for _ in range(1000):
            if panel.caption.startswith("Working"):
                await asyncio.sleep(0.01)
        assert "after 5 steps" in panel.caption and not panel.eta.continuous_update
        panel.n_iters.value = 50
        assert len(panel.run.losses) == 51

    asyncio.run(use())


def test_memory_is_flat_over_a_thousand_moves(base):
    panel = gd.explore(base, [0, 0], 0.1, 20)

    def moves(count):
        for eta in np.geomspace(0.001, 0.15, count):
            panel.eta.value = eta
        gc.collect()
        return tracemalloc.get_traced_memory()[0], len(gc.get_objects())

    tracemalloc.start()
    before, after = moves(20), moves(1000)
    tracemalloc.stop()
    assert after[0] - before[0] < 500_000 and after[1] - before[1] < 1000


def test_without_a_kernel_it_is_a_picture(base):
    bundle = gd.explore(base, [0, 0], 0.1, 5)._repr_mimebundle_()
    assert base64.b64decode(bundle["image/png"]).startswith(b"\x89PNG")
    assert bundle["text/plain"] == "<live panel: run this cell to use it>"


def test_names_stay_text(caplog):
    name = r"<b>$\bad$ 价格"
    problem = gd.LeastSquares(pd.DataFrame({name: [1, 2, 3]}), pd.Series([3, 5, 7], name=name))
    with caplog.at_level(logging.WARNING):
        panel = gd.explore(problem, [0, 0], 0.1, 5)
        panel._repr_mimebundle_()
    assert not [record for record in caplog.records if "font cache" not in record.message]
    assert "<b>" not in frame(panel) and "&lt;b&gt;" in frame(panel)
    label = panel.plots[0].axes.xaxis.label
    assert label.get_text() == name
    fonts = [f for f in font_manager.fontManager.ttflist if "CJK" in f.name]
    assert len(label.get_fontfamily()) > 1 or not fonts


def test_a_button_waits_for_its_click(base):
    figure = gd.explore(base, [0, 0], 0.1, 5).figure
    panel = gd.live(figure, lambda n: f"n is {n}", button="Go", n=widgets.IntSlider(1))
    panel.controls["n"].value = 2
    assert panel.caption == "n is 1"
    panel.button.click()
    assert panel.caption == "n is 2"


def test_saving_leaves_other_widgets_alone(base):
    bundles = [w._repr_mimebundle_() for w in (gd.explore(base, [0, 0], 0.1, 5), widgets.Label())]
    keep_pictures({"cells": [{"outputs": [{"data": bundle} for bundle in bundles]}, {}]})
    assert set(bundles[0]) == {"text/plain", "image/png"}
    assert any("widget-view" in kind for kind in bundles[1])
