"""The sliders: notches, typed values, marks and Play."""

import re

import numpy as np
import pytest

import gdutils as gd


@pytest.mark.parametrize("eta", [1e-9, 0.1, 50])
def test_the_eta_slider_spans_the_limit_and_marks_it(base, eta):
    slider = gd.explore(base, [0, 0], eta, 10).eta
    assert slider.value == slider.notches[slider.slider.value] == eta
    assert slider.min < base.eta_limit < slider.max
    share = float(re.search(r"width: ([\d.]+)%", slider.track.children[1].value)[1]) / 100
    notches = slider.notches
    marked = np.interp(share, np.linspace(0, 1, len(notches)), notches)
    assert marked == pytest.approx(0.1803, rel=0.02)


def test_each_of_two_rates_has_its_own_true_limit(quadratic):
    panel = gd.explore(quadratic, [1, 1, 1], [0.05, 5e-5, 5e-5], 100_000)
    for slider in panel.etas:
        opening = slider.value
        limit = slider.limit
        for factor in (1.01, 0.99):
            slider.value = factor * limit
            assert (panel.run.status == "diverged") == (factor > 1)
            mark = re.search(r"limit ([\d.e-]+)", slider.track.children[1].value)[1]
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
    + [(bad, 0.01) for bad in ("fast", "-1", "0", "nan", "1,000", "")],
)
def test_a_typed_rate_is_the_one_that_runs(base, typed, value):
    panel = gd.explore(base, [0, 0], 0.01, 5)
    panel.eta.box.value = typed
    assert panel.eta.value == panel.run.outcome.eta == value


@pytest.mark.parametrize(
    ("typed", "value"),
    [("1e3", 1000), ("1,000", 1000), ("1_000", 1000), ("200 000", 200_000), ("1e9", 10**6)]
    + [(bad, 5) for bad in ("2.5", "-1", "many", "1,5", "inf")],
)
def test_a_typed_count_is_the_one_that_runs(quadratic, typed, value):
    panel = gd.explore(quadratic, [0, 0, 0], 1e-6, 5)
    panel.n_iters.box.value = typed
    assert panel.n_iters.value == len(panel.run.losses) - 1 == value


def test_a_step_slider_of_ones_own_keeps_to_its_range():
    slider = gd.step_slider(5, most=30)
    slider.box.value = "1000"
    assert (slider.value, slider.box.value) == (30, "30")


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


def test_nan_is_refused_and_the_value_stays():
    slider = gd.eta_slider(0.1, limit=1)
    with pytest.raises(ValueError, match="NaN"):
        slider.value = float("nan")
    assert slider.value == 0.1
