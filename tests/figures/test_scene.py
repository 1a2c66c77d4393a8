"""What the plots draw, and where they look."""

import io
import logging

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.testing import assert_allclose
from PIL import Image

import gdutils as gd
from gdutils.figures.canvas import Canvas
from gdutils.figures.drawing import QuickLine
from gdutils.figures.progress_plots import thinned
from gdutils.figures.theme import shortened, tick
from gdutils.support.style import RED
from tests.lessons.running import frame, sweep


def test_the_plots_show_the_run(quadratic):
    panel = gd.explore(quadratic, [1, 1, 1], 5e-5, 1000)
    for eta, n_iters in ((2e-5, 137), (8e-5, 3), (8e-5, 100_000)):
        before = frame(panel)
        panel.eta.value, panel.n_iters.value = eta, n_iters
        run, drawn = gd.descend(quadratic, [1, 1, 1], eta, n_iters), panel.scene.live.artists
        assert_allclose(panel.run.thetas, run.thetas, rtol=1e-8, atol=1e-8)
        x, y = drawn["fit"].get_data()
        assert_allclose(y, np.polyval(run.theta[::-1], x))
        steps, losses = drawn["loss"].get_data()
        assert steps[-1] == n_iters
        assert_allclose(losses, run.losses[steps.astype(int)])
        assert_allclose([drawn[f"trace {j}"].get_ydata()[-1] for j in range(3)], run.theta)
        assert panel.caption == run.explanation
        assert frame(panel) != before and f"{run.theta[0]:.6g}" in frame(panel)


def test_a_standardised_curve_is_drawn_in_the_original_units(quadratic):
    x, y = (
        gd.explore(quadratic.standardized(), [0, 0, 0], 0.4, 1000)
        .scene.live.artists["fit"]
        .get_data()
    )
    assert_allclose(y, 2 * x**2 + 500)


def test_several_features_draw_predicted_against_actual():
    X, _ = gd.linear_data(100_000, 3)
    panel = gd.explore(gd.LeastSquares(X, X @ [1, 2, 3]), np.zeros(4), 0.4, 5000)
    actual, predicted = panel.scene.live.artists["fit"].get_data()
    assert_allclose(predicted[::3], actual[::3], atol=1e-5)
    assert len(actual) < 500


def test_two_parameters_draw_the_path(base):
    panel = gd.explore(base, [0, 0], 0.1, 5)
    assert_allclose(panel.scene.live.artists["path"].get_xydata(), panel.run.thetas)


def test_the_map_is_not_transposed():
    problem = gd.Problem(lambda t: t[0] ** 2 + 9 * t[1] ** 2, lambda t: [2, 18] * t)
    contours = gd.explore(problem, [1, 2], 0.05, 50).figure.axes[-1].collections[0]
    x, y = contours.get_paths()[2].vertices.T
    assert_allclose(x**2 + 9 * y**2, contours.levels[2], rtol=0.1)


def test_divergence_looks_like_divergence(base):
    panel = gd.explore(base, [0, 0], 0.1, 100_000)
    assert RED.lower() not in frame(panel).partition("</svg>")[0]
    panel.eta.value = 0.8
    assert panel.scene.live.artists["warning"].get_visible()
    assert RED.lower() in frame(panel).partition("</svg>")[0]
    assert panel.scene.live.artists["loss"].get_ydata()[-1] > panel.figure.axes[1].get_ylim()[1]


def test_thinning_keeps_a_zigzag():
    rows = thinned(100_000)
    assert len(rows) < 200 and rows[0] == 0 and rows[-1] == 100_000
    assert set(rows[-4:] % 2) == {0, 1} and np.mean(np.diff(rows) == 1) > 0.5


def test_names_stay_text(caplog):
    name = r"<b>$\bad$ 价格"
    problem = gd.LeastSquares(pd.DataFrame({name: [1, 2, 3]}), pd.Series([3, 5, 7], name=name))
    with caplog.at_level(logging.WARNING):
        panel = gd.explore(problem, [0, 0], 0.1, 5)
        panel._repr_mimebundle_()
    assert not [record for record in caplog.records if "font cache" not in record.message]
    assert "<b>" not in frame(panel) and "&lt;b&gt;" in frame(panel)
    label = panel.figure.axes[0].xaxis.label
    assert label.get_text() == name
    fonts = [f for f in font_manager.fontManager.ttflist if "CJK" in f.name]
    assert len(label.get_fontfamily()) > 1 or not fonts


SADDLE = gd.Problem(lambda t: t[0] ** 2 - t[1] ** 2, lambda t: t * [2, -2])
WELLS = gd.Problem(lambda t: t**4 - 3 * t**2 + t, lambda t: 4 * t**3 - 6 * t + 1)
LINE = gd.LeastSquares(np.arange(1.0, 9), [5.2, 5.9, 7.3, 7.8, 9.1, 9.9, 11.2, 11.8])


def test_several_runs_share_a_plain_figure(base):
    runs = {"$slow$": gd.descend(base, [0, 0], 0.01, 9), "fast": gd.descend(base, [3, 0], 0.1, 9)}
    figure = gd.plot(runs, window=[(-2, 4), (-1, 3)])
    assert isinstance(figure, Figure) and not plt.get_fignums()
    assert [text.get_text() for text in figure.legends[0].get_texts()][:2] == list(runs)
    for run in runs.values():
        assert any(np.array_equal(line.get_xydata(), run.thetas) for line in figure.axes[2].lines)
    assert (figure.axes[2].get_xlim(), figure.axes[2].get_ylim()) == ((-2, 4), (-1, 3))
    figure.savefig(io.BytesIO())


def test_runs_on_different_problems_compare_their_losses(quadratic):
    runs = [gd.descend(quadratic, [0, 0, 0], 1e-5, 50), gd.descend(WELLS, 1, 0.01, 5)]
    assert [axes.get_title() for axes in gd.plot(runs).axes] == ["The loss"]


@pytest.mark.parametrize("window", [[(1, 0), (0, 1)], [(0, 1)], "wide", [(0, np.inf), (0, 1)]])
def test_a_bad_window_is_named(base, window):
    with pytest.raises(ValueError, match="window"):
        gd.plot(gd.descend(base, [0, 0], 0.1, 5), window=window)


@pytest.mark.parametrize("n_iters", [5, 100])
def test_the_default_window_shows_a_saddle_on_equal_scales(n_iters):
    axes = gd.plot(gd.descend(SADDLE, [1, 0.001], 0.1, n_iters)).axes[-1]
    assert_allclose([axes.get_xlim(), axes.get_ylim()], [(-1.5, 1.5)] * 2, atol=0.01)
    assert axes.get_aspect() == 1


@pytest.mark.parametrize("start", [-1.1, 0.5, 2])
def test_the_default_window_shows_both_wells(start):
    low, high = gd.plot(gd.descend(WELLS, start, 0.01, 20)).axes[-1].get_xlim()
    assert -4 < low < -1.31 and 1.14 < high < 4


@pytest.mark.parametrize("eta", [0.038, 0.0005, 0.02])
def test_the_path_joins_only_what_the_run_joined(eta):
    panel = gd.explore(LINE, [0, 0], eta, 2000)
    thetas, drawn = panel.run.thetas, panel.scene.live.artists
    points, pixel = drawn["path"].get_xydata(), np.ptp(panel.figure.axes[-1].get_xlim()) / 250
    leaps = [
        (a, b) for a, b in zip(points, points[1:], strict=False) if np.hypot(*(a - b)) > 2 * pixel
    ]
    for tail, tip in leaps:
        step = np.abs(thetas - tail).sum(axis=1).argmin()
        assert_allclose(thetas[step + 1], tip)
    assert len(leaps) < 80
    assert_allclose(drawn["last theta"].get_xydata()[0], thetas[-1])


def test_the_arrow_is_the_next_step(base):
    tail, tip = gd.explore(base, [0, 0], 0.1, 1).scene.live.artists["arrow"].get_xydata()[:2]
    assert_allclose([tail, tip], gd.descend(base, [0, 0], 0.1, 2).thetas[1:])


@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_an_own_model_gets_its_curve(shape):
    x = np.linspace(0, 6, 30)
    problem = gd.Problem(
        lambda w: np.mean((np.sin(w * x) - np.sin(2 * x)) ** 2),
        lambda w: np.mean(2 * (np.sin(w * x) - np.sin(2 * x)) * x * np.cos(w * x)),
        data=(x.reshape(shape), np.sin(2 * x)),
        predict=lambda w, x: np.sin(w * x),
    )
    across, curve = gd.explore(problem, 1.8, 0.05, 100).scene.live.artists["fit"].get_data()
    assert_allclose(curve, np.sin(2 * across), atol=1e-5)


@pytest.mark.parametrize("ones", [False, True])
def test_yes_or_no_labels_get_a_boundary(ones):
    random = np.random.default_rng(0)
    X = np.column_stack([np.ones(80), random.normal(size=(80, 2))])
    y = X @ [0.5, 1, 2] + random.logistic(size=80) > 0

    def chance(theta, rows):
        return 1 / (1 + np.exp(-theta["b"] - rows[:, -2:] @ theta["w"]))

    def both(theta):
        misses = chance(theta, X) - y
        slopes = {"w": misses @ X[:, 1:] / 80, "b": misses.mean()}
        return -np.mean(np.log(1 - abs(misses))), slopes

    problem = gd.Problem(both, both, data=(X if ones else X[:, 1:], y), predict=chance)
    panel = gd.explore(problem, {"w": [0, 0], "b": 0}, 1, 50)
    boundary = panel.scene.live.artists["fit"].get_xydata()
    assert_allclose(chance(panel.run.theta, boundary), 0.5, atol=1e-3)
    sweep(panel)


def test_a_predict_that_ignores_its_rows_is_named(base):
    problem = gd.Problem(*base.functions, data=([1, 2, 3], base.y), predict=lambda t, x: base.X @ t)
    with pytest.raises(ValueError, match="one number for each row"):
        gd.explore(problem, [0, 0], 0.1, 5)
    with pytest.raises(ValueError, match="both"):
        gd.Problem(*base.functions, data=([1, 2, 3], base.y))


def test_labels_stay_short_and_distinct():
    assert [tick(v) for v in (2e5, -4000, 2020, 1.5e6, 2e-5, 0.1 + 0.2)] == [
        "200k", "−4000", "2020", "1.5M", "2e−5", "0.3",
    ]  # fmt: skip
    names = [f"{'long ' * 6}{j}{' name' * 6}" for j in range(3)]
    assert len(set(shortened(names))) == 3 and max(map(len, shortened(names))) <= 30


def test_a_problem_that_was_built_twice_keeps_its_plots():
    one, other = (gd.LeastSquares([1, 2, 3], [3, 5, 7]) for _ in range(2))
    runs = [gd.descend(problem, [0, 0], 0.1, 0) for problem in (one, other, one.standardized())]
    assert len(gd.plot(runs[:2]).axes) == 3 and len(gd.plot(runs).axes) == 1


def test_a_quick_line_is_drawn_as_matplotlib_draws_any_line():
    markups = []
    for kind in (QuickLine, Line2D):
        axes = Figure().subplots(subplot_kw={"yscale": "log", "xlim": (0, 4), "ylim": (0.1, 50)})
        style = {"color": "#0072B2", "alpha": 0.3, "lw": 5, "solid_capstyle": "round"}
        axes.add_artist(kind([0, 1, np.nan, 2, 9], [1, 20, 1, 3, 900], animated=True, **style))
        markups.append(Canvas(axes.figure).layers()[1])
    assert markups[0] == markups[1] and markups[0].count("M") == 2


@pytest.mark.parametrize("start", [1000.5, 1001 - 1e-4, 1001])
def test_the_curve_shows_from_a_start_at_or_near_its_bottom(start):
    bowl = gd.Problem(lambda t: (t - 1001) ** 2, lambda t: 2 * (t - 1001))
    axes = gd.explore(bowl, start, 0.1, 10).figure.axes[-1]
    low, high = axes.get_ylim()
    heights = axes.lines[0].get_ydata()
    assert np.mean((low <= heights) & (heights <= high)) > 0.5


@pytest.mark.parametrize("colour, opacity", [("white", 255), ("none", 0)])
def test_the_background_keeps_a_figure_see_through(colour, opacity):
    background, _ = Canvas(Figure(facecolor=colour)).layers()
    assert Image.open(io.BytesIO(background)).convert("RGBA").getpixel((0, 0))[3] == opacity
