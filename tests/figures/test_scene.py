"""What the plots draw, and where they look."""

import io
import logging
import re
from itertools import combinations
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import gdutils as gd
from gdutils.figures import layout
from gdutils.figures.drawing import Label, Mark, Trace
from gdutils.figures.theme import tick
from tests.lessons.running import frame, sweep
from tests.methods import momentum

SADDLE = gd.Problem(lambda t: t[0] ** 2 - t[1] ** 2, lambda t: t * [2, -2])
WELLS = gd.Problem(lambda t: t**4 - 3 * t**2 + t, lambda t: 4 * t**3 - 6 * t + 1)
LINE = gd.LeastSquares(np.arange(1.0, 9), [5.2, 5.9, 7.3, 7.8, 9.1, 9.9, 11.2, 11.8])


def plot_of(panel, title):
    return next(plot for plot in panel.layers.scene.plots if title in plot.title)


def marks(panel, title, kind="line"):
    """Return the live run's marks of one kind."""
    drawing = list(plot_of(panel, title).drawings.values())[-1]
    return [part for part in drawing if isinstance(part, Mark) and part.kind == kind]


def titles(figure):
    return [axes.get_title().removeprefix("The ") for axes in figure.axes]


def test_the_plots_show_the_run(quadratic):
    panel = gd.explore(quadratic, [1, 1, 1], 5e-5, 1000)
    for eta, n_iters in ((2e-5, 137), (8e-5, 3), (8e-5, 100_000)):
        before = frame(panel)
        panel.eta.value, panel.n_iters.value = eta, n_iters
        run = gd.descend(quadratic, [1, 1, 1], eta, n_iters)
        assert_allclose(panel.run.thetas, run.thetas, rtol=1e-8, atol=1e-8)
        fit, (loss,) = marks(panel, "fit")[-1], marks(panel, "loss")
        assert_allclose(fit.y, np.polyval(run.theta[::-1], fit.x))
        assert loss.x[-1] == n_iters
        assert_allclose(loss.y, run.losses[loss.x])
        for j, row in enumerate(marks(panel, "parameters")):
            assert np.corrcoef(row.y, run.thetas[row.x, j])[0, 1] == pytest.approx(1)
        assert panel.caption == run.explanation and frame(panel) != before


def test_the_page_and_matplotlib_put_a_line_in_the_same_place(base):
    panel = gd.explore(base, [0, 0], 0.15, 4)
    figure = panel.figure
    expected = figure.axes[0].transData.transform(panel.run.thetas)
    expected[:, 1] = figure.bbox.height - expected[:, 1]
    svg = ElementTree.fromstring(frame(panel).partition("<div")[0])
    numbers = re.findall(r"\d+", next(svg.iter("path")).get("d"))
    assert_allclose(np.reshape(numbers, (-1, 2)).astype(int)[:5] / 2, expected, atol=0.5)


def test_which_plots_are_drawn(base, quadratic):
    line, curve = gd.descend(base, [0, 0], 0.1, 5), gd.descend(quadratic, [0, 0, 0], 1e-5, 5)
    assert titles(gd.plot(line)) == ["path", "fit", "loss"]
    assert titles(gd.plot(curve)) == ["fit", "loss", "parameters"]
    assert titles(gd.plot(gd.descend(WELLS, 1, 0.01, 5))) == ["path", "loss"]
    assert titles(gd.plot(line, plots=("path",))) == titles(gd.plot(line, plots="path")) == ["path"]
    figure = gd.explore(base, [0, 0], 0.1, 5, plots=["loss", "parameters"]).figure
    large, small = (axes.get_position().width for axes in figure.axes)
    assert titles(figure) == ["loss", "parameters"] and large > 1.5 * small
    for plots in (["path"], [], ["map"], 3):
        with pytest.raises(ValueError, match="plots"):
            gd.plot(curve, plots=plots)


def test_a_linear_fit_is_written_as_its_formula(quadratic):
    def numbers(*arguments):
        return gd.explore(*arguments).caption_text().splitlines()[0].split("      ")

    assert numbers(quadratic, [1, 1, 1], [0.05, 5e-5, 5e-5], 1000) == [
        "y = 494 + 2.156 x + 1.866 x²", "exact: 500 + 0 x + 2 x²",
    ]  # fmt: skip
    assert numbers(quadratic.standardized(), [0, 0, 0], 0.4, 1000)[0] == "y = 500 + 0 x + 2 x²"
    through_zero = gd.LeastSquares([[1, 0], [0, 1]], pd.Series([1, 1], name="z"), intercept=False)
    assert numbers(through_zero, [-2, -3], 0.1, 0)[0] == "z = −2 x1 − 3 x2"
    assert numbers(SADDLE, [1, -2], 0.1, 0) == ["theta[0] = 1, theta[1] = −2"]


def test_a_standardised_curve_is_drawn_in_the_original_units(quadratic):
    fit = marks(gd.explore(quadratic.standardized(), [0, 0, 0], 0.4, 1000), "fit")[-1]
    assert_allclose(fit.y, 2 * fit.x**2 + 500)


def test_several_features_draw_predicted_against_actual():
    X, _ = gd.linear_data(100_000, 3)
    panel = gd.explore(gd.LeastSquares(X, X @ [1, 2, 3]), np.zeros(4), 0.4, 5000)
    (dots,) = marks(panel, "fit", "dots")
    assert_allclose(dots.y, dots.x, atol=1e-5)
    assert len(dots.x) == 100 and "in 100 rows" in panel.still.value


def test_the_map_is_not_transposed():
    problem = gd.Problem(lambda t: t[0] ** 2 + 9 * t[1] ** 2, lambda t: [2, 18] * t)
    plot = plot_of(gd.explore(problem, [1, 2], 0.05, 50), "path")
    ring = plot.backdrop[5]
    heights = (ring.x**2 + 9 * ring.y**2)[plot.holds(ring.x, ring.y)]
    assert_allclose(heights, np.median(heights), rtol=0.1)


def test_divergence_looks_like_divergence(base):
    panel = gd.explore(base, [0, 0], 0.1, 100_000)
    assert '"line red"' not in frame(panel)
    panel.eta.value = 0.8
    assert all(part in frame(panel) for part in ('"line red"', "off the chart", "off the map"))
    assert marks(panel, "loss")[0].y[-1] > plot_of(panel, "loss").y.high


def test_thinning_keeps_a_zigzag(quadratic):
    steps = Trace(gd.descend(quadratic, [1, 1, 1], 1e-6, 100_000)).steps()
    assert len(steps) < 200 and steps[0] == 0 and steps[-1] == 100_000
    assert set(steps[-4:] % 2) == {0, 1} and np.mean(np.diff(steps) == 1) > 0.5


def test_names_stay_text(caplog):
    name = r"<b>$\bad$ 价格"
    problem = gd.LeastSquares(pd.DataFrame({name: [1, 2, 3]}), pd.Series([3, 5, 7], name=name))
    with caplog.at_level(logging.WARNING):
        panel = gd.explore(problem, [0, 0], 0.1, 5)
        panel._repr_mimebundle_()
    assert not [record for record in caplog.records if "font cache" not in record.message]
    for layer in (frame(panel), panel.still.value):
        assert "<b>$" not in layer and "&lt;b&gt;" in layer
    label = next(text for text in panel.figure.axes[1].texts if name in text.get_text())
    fonts = [f for f in font_manager.fontManager.ttflist if "CJK" in f.name]
    assert len(label.get_fontfamily()) > 1 or not fonts


def test_several_runs_share_a_plain_figure(base):
    runs = {"$slow$": gd.descend(base, [0, 0], 0.01, 9), "fast": gd.descend(base, [3, 0], 0.1, 9)}
    figure = gd.plot(runs, window=[(-2, 4), (-1, 3)])
    assert isinstance(figure, Figure) and not plt.get_fignums()
    axes = figure.axes[0]
    assert set(runs) <= {text.get_text() for text in axes.texts}
    for run in runs.values():
        assert any(np.array_equal(line.get_xydata(), run.thetas) for line in axes.lines)
    assert (axes.get_xlim(), axes.get_ylim()) == ((-2, 4), (-1, 3))
    figure.savefig(io.BytesIO())


def test_runs_on_different_problems_compare_their_losses(quadratic):
    runs = [gd.descend(quadratic, [0, 0, 0], 1e-5, 50), gd.descend(WELLS, 1, 0.01, 5)]
    assert titles(gd.plot(runs)) == ["loss"]


def test_a_problem_that_was_built_twice_keeps_its_plots():
    one, other = (gd.LeastSquares([1, 2, 3], [3, 5, 7]) for _ in range(2))
    runs = [gd.descend(problem, [0, 0], 0.1, 0) for problem in (one, other, one.standardized())]
    assert len(gd.plot(runs[:2]).axes) == 3 and len(gd.plot(runs).axes) == 1


@pytest.mark.parametrize("window", [[(1, 0), (0, 1)], [(0, 1)], "wide", [(0, np.inf), (0, 1)]])
def test_a_bad_window_is_named(base, window):
    with pytest.raises(ValueError, match="window"):
        gd.plot(gd.descend(base, [0, 0], 0.1, 5), window=window)


def test_the_map_has_equal_scales_where_they_fit(base):
    axes = gd.plot(gd.descend(base, [0, 0], 0.1, 5)).axes[0]
    across, up = axes.transData.transform([1, 1]) - axes.transData.transform([0, 0])
    assert across == pytest.approx(up, rel=0.01)


def test_the_map_follows_a_run_into_another_valley_and_back():
    panel = gd.explore(WELLS, 2, 0.01, 200)
    opening = plot_of(panel, "path").x
    panel.starts[0].value = 0
    assert plot_of(panel, "path").x.low < panel.run.theta < -1 < opening.low


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("size", [2, 3])
def test_the_axes_seldom_change_during_play(quadratic, own, size):
    problem = LINE if size == 2 else quadratic.standardized()
    problem = gd.Problem(*problem.functions) if own else problem
    panel = gd.explore(problem, np.zeros(size), 0.01, 100, method=momentum if own else gd.steps)
    stills = []
    for count in panel.n_iters.notches:
        panel.n_iters.value = count
        stills.append(panel.still.value)
    assert len(stills) > 40 and len(set(stills[:30])) == 1 and len(set(stills)) <= 7


@pytest.mark.parametrize("eta", [0.038, 0.0005, 0.02])
def test_the_path_joins_only_what_the_run_joined(eta):
    panel = gd.explore(LINE, [0, 0], eta, 5000)
    thetas, (path,), (end,) = panel.run.thetas, marks(panel, "path"), marks(panel, "path", "spot")
    points, width = np.column_stack([path.x, path.y]), np.ptp(plot_of(panel, "path").x[:2])
    leaps = [
        (a, b) for a, b in zip(points, points[1:], strict=False) if np.hypot(*(a - b)) > width / 30
    ]
    for tail, tip in leaps:
        assert_allclose(thetas[np.abs(thetas - tail).sum(axis=1).argmin() + 1], tip)
    assert len(leaps) < 200
    assert_allclose([end.x[0], end.y[0]], thetas[-1])


def test_the_star_is_never_hidden(base):
    panel = gd.explore(base, [0, 0], 0.1, 5000)
    panel.keep()
    assert re.findall(r'class="(spot|star)', frame(panel))[:2] == ["spot", "star"]
    assert panel.figure.axes[0].lines[-1].get_marker() == "*"


@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_an_own_model_gets_its_curve(shape):
    x = np.linspace(0, 6, 30)
    problem = gd.Problem(
        lambda w: np.mean((np.sin(w * x) - np.sin(2 * x)) ** 2),
        lambda w: np.mean(2 * (np.sin(w * x) - np.sin(2 * x)) * x * np.cos(w * x)),
        data=(x.reshape(shape), np.sin(2 * x)),
        predict=lambda w, x: np.sin(w * x),
    )
    fit = marks(gd.explore(problem, 1.8, 0.05, 100), "fit")[-1]
    assert_allclose(fit.y, np.sin(2 * fit.x), atol=1e-5)


@pytest.mark.parametrize("ones", [False, True])
@pytest.mark.parametrize("text", [False, True])
def test_yes_or_no_labels_get_a_boundary(ones, text):
    random = np.random.default_rng(0)
    X = np.column_stack([np.ones(80), random.normal(size=(80, 2))])
    y = X @ [0.5, 1, 2] + random.logistic(size=80) > 0

    def chance(theta, rows):
        return 1 / (1 + np.exp(-theta["b"] - rows[:, -2:] @ theta["w"]))

    def both(theta):
        misses = chance(theta, X) - y
        slopes = {"w": misses @ X[:, 1:] / 80, "b": misses.mean()}
        return -np.mean(np.log(1 - abs(misses))), slopes

    labels = pd.Series(np.where(y, "male", "female") if text else y, name="sex")
    problem = gd.Problem(both, both, data=(X if ones else X[:, 1:], labels), predict=chance)
    panel = gd.explore(problem, {"w": [0, 0], "b": 0}, 1, 50)
    (border,) = marks(panel, "decision")
    points = np.column_stack([border.x, border.y])[plot_of(panel, "decision").holds(*border[1:3])]
    assert_allclose(chance(panel.run.theta, points), 0.5, atol=2e-3)
    assert all(f">{name}<" in frame(panel) for name in (["female"] if text else ["sex = 0"]))
    sweep(panel)


@pytest.mark.parametrize("count", [3, 5])
@pytest.mark.parametrize("gives", ["scores", "codes", "labels"])
def test_up_to_five_classes_get_regions(count, gives):
    names = np.array(["ash", "beech", "cedar", "date", "elm"])[:count]
    angles = 2 * np.pi * np.arange(count) / count
    centres, codes = np.column_stack([np.cos(angles), np.sin(angles)]), np.arange(60) % count
    points = centres[codes] + np.random.default_rng(0).normal(0, 0.1, (60, 2))

    def predict(theta, rows):
        scores = rows @ theta.T
        return {"scores": scores, "codes": scores.argmax(1), "labels": names[scores.argmax(1)]}[
            gives
        ]

    loss, gradient = lambda t: np.sum((t - centres) ** 2), lambda t: 2 * (t - centres)
    problem = gd.Problem(loss, gradient, data=(points, list(names[codes])), predict=predict)
    panel = gd.explore(problem, 0.5 * centres, 0.1, 10)
    assert all(f">{name}<" in frame(panel) for name in names)
    panel.figure.savefig(io.BytesIO())
    regions = [patch.get_path() for patch in panel.figure.axes[0].patches[::2]]
    assert [region.contains_points(centres).tolist() for region in regions] == np.eye(
        count
    ).tolist()


def test_a_network_shows_its_boundary_and_its_loss_and_no_weights():
    points = np.random.default_rng(0).normal(size=(30, 2))
    problem = gd.Problem(
        lambda w: np.sum(w["W"] ** 2),
        lambda w: {"W": 2 * w["W"]},
        data=(points, points[:, 0] > 0),
        predict=lambda w, rows: np.tanh(rows @ w["W"]).sum(axis=1),
    )
    panel = gd.explore(problem, {"W": np.ones((2, 4))}, 0.1, 5)
    assert titles(panel.figure) == ["decision", "loss"] and "W[" not in frame(panel)


def test_a_predict_that_ignores_its_rows_is_named(base):
    problem = gd.Problem(*base.functions, data=([1, 2, 3], base.y), predict=lambda t, x: base.X @ t)
    with pytest.raises(ValueError, match="one number for each row"):
        gd.explore(problem, [0, 0], 0.1, 5)
    with pytest.raises(ValueError, match="both"):
        gd.Problem(*base.functions, data=([1, 2, 3], base.y))


def test_ticks_are_short():
    assert [tick(v) for v in (2e5, -4000, 2020, 1.5e6, 2e-5, 0.1 + 0.2)] == [
        "200k", "−4000", "2020", "1.5M", "2e−5", "0.3",
    ]  # fmt: skip


@pytest.mark.parametrize("start", [1000.5, 1001 - 1e-4, 1001])
def test_the_curve_shows_from_a_start_at_or_near_its_bottom(start):
    bowl = gd.Problem(lambda t: (t - 1001) ** 2, lambda t: 2 * (t - 1001))
    plot = plot_of(gd.explore(bowl, start, 0.1, 10), "path")
    assert np.mean(plot.holds(*plot.backdrop[0][1:3])) > 0.5


X, Y = gd.linear_data(50, 3)
NAMED = pd.DataFrame(X * [1e6, 1, 1e-4], columns=["W" * 40, "b", "domestic product per head"])
PANELS = {
    "a map": (gd.LeastSquares([1, 2, 3], [3, 5, 7]), [0, 0], 0.1),
    "long names and numbers": (gd.LeastSquares(NAMED, 1e12 * Y), np.zeros(4), 1e-14),
    "long ticks": (gd.Problem(lambda t: (t - 1e3) ** 2, lambda t: 2 * (t - 1e3)), 1000.001, 0.1),
    "many parameters": (gd.LeastSquares(*gd.linear_data(50, 20)), np.zeros(21), 0.01),
}


@pytest.mark.parametrize("kept", [0, 5])
@pytest.mark.parametrize("name", PANELS)
def test_no_words_overlap_or_leave_the_figure(name, kept):
    panel = gd.explore(*PANELS[name], 100)
    for count in range(kept):
        panel.n_iters.value = 10 * count
        panel.keep()
    panel.n_iters.value = 100
    figure = panel.figure
    texts = [t for axes in figure.axes for t in (axes.title, *axes.texts, *axes.get_xticklabels())]
    texts += [text for axes in figure.axes for text in axes.get_yticklabels()]
    boxes = {text: text.get_window_extent().padded(-1) for text in texts if text.get_text()}
    assert not [pair for pair in combinations(boxes, 2) if boxes[pair[0]].overlaps(boxes[pair[1]])]
    page = figure.bbox.padded(1)
    assert not [text for text, box in boxes.items() if page.count_contains(box.corners()) < 4]


@pytest.mark.parametrize("width", [280, layout.WIDTH])
def test_every_run_is_named_even_where_all_end_in_one_place(base, width):
    panel = gd.explore(base, [0, 0], 0.1, 5000)
    for eta in (0.11, 0.12, 0.13, 0.14, 0.15):
        panel.keep()
        panel.eta.value = eta
    panel.width.value = width
    drawings = plot_of(panel, "path").drawings.values()
    labels = {part.text for drawing in drawings for part in drawing if isinstance(part, Label)}
    assert len(labels) == 7 and all(f">{label}<" in frame(panel) for label in labels)
