"""A panel around any figure: its two layers, its still picture, and its lifetime."""

import base64
import gc
import io
import re
import tracemalloc
import weakref
from xml.etree import ElementTree

import ipywidgets as widgets
import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

import gdutils as gd
from gdutils.saving import keep_pictures
from tests.lessons.running import frame


def test_frames_are_clean_svg_that_cannot_clash(base):
    one = frame(gd.explore(base, [0, 0], 0.1, 5))
    assert "<style" not in one and " id=" not in one
    svg = re.search("<svg.*</svg>", one, re.DOTALL)[0]
    assert len(list(ElementTree.fromstring(svg).iter("path"))) > 3


def test_without_a_kernel_it_is_a_picture(base):
    bundle = gd.explore(base, [0, 0], 0.1, 5)._repr_mimebundle_()
    assert base64.b64decode(bundle["image/png"]).startswith(b"\x89PNG")
    assert bundle["text/plain"] == "<live panel: run all cells to use it>"


def test_a_button_waits_for_its_click():
    panel = gd.live(plt.figure(), lambda n: f"n is {n}", button="Go", n=widgets.IntSlider(1))
    panel.controls["n"].value = 2
    assert panel.caption == "n is 1"
    panel.button.click()
    assert panel.caption == "n is 2"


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


def test_saving_leaves_other_widgets_alone(base):
    bundles = [w._repr_mimebundle_() for w in (gd.explore(base, [0, 0], 0.1, 5), widgets.Label())]
    keep_pictures({"cells": [{"outputs": [{"data": bundle} for bundle in bundles]}, {}]})
    assert set(bundles[0]) == {"text/plain", "image/png"}
    assert any("widget-view" in kind for kind in bundles[1])


def layers(panel):
    return panel.still.value, frame(panel)


@pytest.mark.parametrize("animated", [True, False])
@pytest.mark.parametrize("change", ["line", "new line", "title", "suptitle", "image", "dots"])
def test_whatever_update_changes_is_drawn(change, animated):
    figure, axes = plt.subplots()
    (line,) = axes.plot([0, 1], [0, 1], animated=animated)
    title, suptitle = axes.set_title("", animated=animated), figure.suptitle("", animated=animated)
    image = axes.imshow(np.eye(2), animated=animated)
    dots = axes.scatter([0], [0], animated=animated)
    changes = {
        "line": lambda v: line.set_ydata([0, v]),
        "new line": lambda v: axes.plot([0, 1], [v, v], animated=animated),
        "title": lambda v: title.set_text(f"at {v}"),
        "suptitle": lambda v: suptitle.set_text(f"at {v}"),
        "image": lambda v: image.set_data(v * np.eye(2)),
        "dots": lambda v: dots.set_offsets([[v, v]]),
    }
    panel = gd.live(figure, lambda v: changes[change](v) and "", v=widgets.FloatSlider(0.2))
    before = layers(panel)
    panel.controls["v"].value = 0.9
    assert not panel.error
    assert [a != b for a, b in zip(before, layers(panel), strict=True)] == [not animated, animated]


def test_drawing_on_another_figure_says_what_to_do():
    plt.close("all")  # as a notebook does after each cell
    panel = gd.live(plt.figure(), lambda v: plt.plot([v]), v=widgets.IntSlider())
    assert "axes.plot" in panel.error and not plt.get_fignums()


def test_a_still_picture_does_not_cost_a_new_background():
    panel = gd.live(plt.subplots()[0], lambda v: "", v=widgets.IntSlider())
    panel._repr_mimebundle_()
    assert not panel.figure.stale


def test_save(base, tmp_path):
    panel = gd.explore(base.standardized(), [0, 0], 0.45, 3)
    for name, start in (("a.png", b"\x89PNG"), ("a.PDF", b"%PDF"), ("a.svg", b"<?xml")):
        panel.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    panel.save(str(tmp_path / "play.gif"))
    steps = len(gd.descend(base.standardized(), [0, 0], 0.45, 100).losses)
    with Image.open(tmp_path / "play.gif") as gif:
        assert gif.n_frames in (steps, steps + 1)
    assert panel.n_iters.value == 3 and len(panel.run.losses) == 4
    with pytest.raises(ValueError, match=r"\.gif"):
        panel.save(tmp_path / "a.mp4")


def test_running_a_cell_again_frees_its_panel(base, monkeypatch):
    request = {}
    monkeypatch.setattr("gdutils.panels.lifetime.cell_request", lambda: request)
    counts, panels, runs = [], [], []
    for run, cell in enumerate("abaaa"):
        request |= {
            "header": {"msg_id": run}, "metadata": {"cellId": cell}, "content": {"code": ""},
        }  # fmt: skip
        panels += [gd.explore(base, [0, 0], 0.1, 5) for _ in range(2)]
        runs += [weakref.ref(panel.run) for panel in panels[-2:]]
        counts.append(len(widgets.widget._instances))
    assert len(set(counts[1:])) == 1
    assert [panel.comm is not None for panel in panels[::2]] == [False, True, False, False, True]
    gc.collect()
    assert [run() is None for run in runs[::2]] == [True, False, True, True, False]


def test_a_control_that_the_user_made_outlives_its_panel():
    slider = widgets.IntSlider()
    gd.live(plt.figure(), lambda v: "", v=slider).close()
    slider.value = 3
    assert slider.comm is not None


def test_a_failed_save_changes_nothing(tmp_path):
    panel = gd.live(plt.subplots()[0], lambda v: "", v=widgets.IntSlider())
    engine, artists = panel.figure.get_layout_engine(), panel.figure.get_children()
    with pytest.raises(FileNotFoundError):
        panel.save(tmp_path / "missing" / "a.png")
    assert (panel.figure.get_layout_engine(), panel.figure.get_children()) == (engine, artists)


def test_the_still_picture_is_what_matplotlib_would_draw():
    figure, axes = plt.subplots(figsize=(6, 3))
    axes.plot([0, 1], [0, 1], [0, 1], [1, 0], lw=5)[1].set_animated(True)
    still = gd.live(figure, lambda v: "", v=widgets.IntSlider()).layers.image()
    figure.savefig(file := io.BytesIO(), dpi=180)
    assert np.abs(np.array(still, dtype=float) - Image.open(file).reduce(2)).max() < 10


def test_a_narrow_page_stacks_the_plots_and_a_wide_one_puts_them_back():
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3), layout="constrained")
    left.plot([0, 1], label="a line")
    legend, update = figure.legend(loc="outside right center"), gd.Counted(lambda v: "")
    panel = gd.live(figure, update, v=widgets.IntSlider())
    panel.width.value = 280
    assert figure.get_figwidth() * 72 <= 280 and update.calls == 1  # so that a point is a pixel
    assert left.get_position().y0 > right.get_position().y1
    assert legend.get_window_extent().y1 < right.get_window_extent().y0
    panel.width.value = 900
    assert figure.get_size_inches().tolist() == [10, 3]
    assert left.get_position().x1 < right.get_position().x0


@pytest.mark.parametrize("colour, opacity", [("white", 255), ("none", 0)])
def test_the_background_keeps_a_figure_see_through(colour, opacity):
    panel = gd.live(plt.figure(facecolor=colour), lambda v: "", v=widgets.IntSlider())
    png = base64.b64decode(re.search('base64,(.*?)"', panel.still.value)[1])
    assert Image.open(io.BytesIO(png)).convert("RGBA").getpixel((0, 0))[3] == opacity


def test_a_closed_panel_says_so(base, tmp_path):
    panel = gd.explore(base, [0, 0], 0.1, 5)
    panel.close()
    for use in (panel.keep, panel.clear, panel.try_advice, lambda: panel.save(tmp_path / "a.png")):
        with pytest.raises(ValueError, match="closed"):
            use()
