"""Students hold copies of the lessons of each release. Their code cells must keep running."""

from pathlib import Path

import pytest

from tests.lessons.running import run_all, sweep

RELEASED = sorted(Path(__file__).with_name("released").glob("*/*.ipynb"))


@pytest.mark.parametrize("lesson", RELEASED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_lesson_runs_and_its_controls_work(lesson, capsys):
    panels = run_all(lesson)[1]
    assert panels and "Not attempted" in capsys.readouterr().out
    for panel in panels:
        sweep(panel)
