"""The sliders: notches, typed values, marks and Play."""

import re

import pytest

import gdutils as gd


def is_in_the_red(slider):
    mark = float(re.search(r"margin-left:([\d.]+)%", slider.red.value)[1]) / 100
    return slider.slider.value / slider.slider.max > mark


@pytest.mark.parametrize("eta", [1e-9, 0.1, 50])
def test_the_eta_slider_spans_the_limit_and_marks_it(base, eta):
    slider = gd.explore(base, [0, 0], eta, 10).eta
    assert slider.value == slider.notches[slider.slider.value] == eta
    assert slider.min < base.eta_limit < slider.max
    assert is_in_the_red(slider) == (eta > base.eta_limit)


def test_each_of_two_rates_has_its_own_true_limit(quadratic):
    panel = gd.explore(quadratic, [1, 1, 1], [0.05, 5e-5, 5e-5], 100_000)
    for slider in panel.etas:
        opening = slider.value
        limit = slider.limit
        for factor in (1.01, 0.99):
            slider.value = factor * limit
            assert (panel.run.status == "diverged") == (factor > 1)
            mark = re.search(r"limit ([\d.e-]+)", slider.red.value)[1]
            assert (mark in panel.caption) == (factor > 1)
        slider.value = opening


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


@pytest.mark.parametrize(
    ("typed", "value"),
    [("0.25", 0.25), (" 1 ", 1), ("0.0383", 0.0383), ("0,05", 0.05), ("3e-12", 3e-12), ("400", 400)]
    + [("1/20", 0.05), ("1e-200", 1e-200)]
    + [(bad, 0.01) for bad in ("fast", "-0.1", "0", "nan", "1,000", "", "1/0", "1e-320", "<b>")],
)
def test_a_typed_rate_is_the_one_that_runs(base, typed, value):
    panel = gd.explore(base, [0, 0], 0.01, 5)
    panel.eta.box.value = typed
    assert panel.eta.value == panel.run.eta == value == float(panel.eta.box.value)
    assert bool(panel.eta.refusal.value) == (value == 0.01) and "<b>" not in panel.eta.refusal.value
    assert not panel.error


def test_the_handle_agrees_with_the_run():
    line = gd.LeastSquares(range(1, 9), [5.2, 5.9, 7.3, 7.8, 9.1, 9.9, 11.2, 11.8])
    panel = gd.explore(line, [0, 0], 0.01, 300)
    slider, track = panel.eta, (panel.eta.min, panel.eta.max)
    for typed in ("1e-200", "0.05", "0.0383", "0.038", "0.03801"):
        slider.box.value = typed
        assert slider.notches[slider.slider.value] == float(typed)
        assert is_in_the_red(slider) == (panel.run.status == "diverged")
        assert typed == "1e-200" or (slider.min, slider.max) == track


@pytest.mark.parametrize(
    ("typed", "value"),
    [("1e3", 1000), ("1,000", 1000), ("1_000", 1000), ("200 000", 200_000)]
    + [(bad, 5) for bad in ("1e9", "2.5", "-1", "many", "1,5", "inf")],
)
def test_a_typed_count_is_the_one_that_runs(quadratic, typed, value):
    panel = gd.explore(quadratic, [0, 0, 0], 1e-6, 5)
    panel.n_iters.box.value = typed
    assert panel.n_iters.value == len(panel.run.losses) - 1 == value
    assert bool(panel.n_iters.refusal.value) == (value == 5)


def test_a_value_that_is_set_is_used_or_refused(quadratic):
    panel = gd.explore(gd.Problem(*quadratic.functions), [0, 0, 0], 1e-6, 5)
    panel.n_iters.value, panel.eta.value = 2000, 1e-12
    assert (panel.run.steps, panel.run.eta) == (2000, 1e-12)
    for slider, value in ((panel.n_iters, 10**9), (panel.n_iters, -1), (panel.eta, 0)):
        with pytest.raises(ValueError, match=slider.description):
            slider.value = value
    assert (panel.n_iters.value, panel.eta.value) == (2000, 1e-12)


def test_a_step_slider_of_ones_own_keeps_to_its_range():
    slider = gd.step_slider(5, most=30)
    slider.box.value = "1000"
    assert (slider.value, slider.box.value) == (5, "5") and "at most 30" in slider.refusal.value
    slider.slider.value += 1
    assert (slider.value, slider.refusal.value) == (6, "")


def test_the_notches_are_round():
    slider, seen = gd.eta_slider(0.05, limit=1), set()
    for index in range(len(slider.notches)):
        slider.slider.value = index
        seen.add(slider.value)
    assert {0.1, 0.2, 0.25, 0.5, 1} <= seen and all(float(f"{v:.2g}") == v for v in seen)


def test_play_starts_from_the_start_unless_it_was_paused():
    slider = gd.step_slider(3, most=100)
    for _ in range(3):
        slider.step_button.click()
    slider.play.playing = True
    assert slider.value == 0
    slider.play.value += 4
    slider.play.playing = False
    slider.play.playing = True
    assert slider.value == 4
    slider.play.playing = False
    slider.step_button.click()
    slider.play.playing = True
    slider.play.value += 1
    assert slider.value == 6


def test_nan_is_refused_and_the_value_stays():
    slider = gd.eta_slider(0.1, limit=1)
    with pytest.raises(ValueError, match="NaN"):
        slider.value = float("nan")
    assert slider.value == 0.1
