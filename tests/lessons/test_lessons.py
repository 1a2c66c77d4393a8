"""What nbval cannot see: sliders, exercises, and the state of the stored files."""

import re

import nbformat
import pytest

from tests.lessons.running import LESSONS, cells, ends, frame, run_all, sweep
from tests.lessons.wrong_answers import WRONG


@pytest.fixture(scope="module", params=LESSONS, ids=lambda path: path.stem)
def lesson(request):
    return request.param


@pytest.fixture(scope="module")
def finished(lesson):
    return run_all(lesson)


def tagged(lesson, tag):
    return [cell for cell in cells(lesson) if tag in cell.metadata.get("tags", [])]


def drawing(panel):
    return re.findall(r' [dxy]="([^"]*)"', frame(panel))


def test_there_are_six_lessons_and_five_bugs_to_find():
    assert len(LESSONS) == 6
    assert sum("### Find the bug" in c.source for path in LESSONS for c in cells(path)) >= 5


def test_every_control_moves_the_picture_and_survives_both_ends(finished):
    panels = finished[1]
    assert any("n_iters" in panel.controls for panel in panels)
    for panel in panels:
        for control in panel.controls.values():
            opening, pictures = control.value, []
            for end in ends(control):
                control.value = end
                if hasattr(panel, "button"):
                    panel.button.click()
                pictures.append(drawing(panel))
            assert pictures[0] != pictures[1], control.description
            control.value = opening
        sweep(panel)


def test_exercises(lesson, finished, capsys):
    def feedback(answer, stub):
        scope = dict(finished[0])
        exec(f"{answer}\n{stub.source.splitlines()[-1]}", scope)
        return capsys.readouterr().out

    stubs, solutions = tagged(lesson, "exercise"), tagged(lesson, "solution")
    assert len(stubs) >= 2
    capsys.readouterr()
    for stub, folded in zip(stubs, solutions, strict=True):
        assert stub.outputs[0].text.startswith("Not attempted")
        assert re.findall("<summary>(.*)</summary>", folded.source) == ["Hint", "Solution"]
        solution = re.search("```python\n(.*?)```", folded.source, re.DOTALL)[1]
        assert feedback(solution, stub).startswith("Right.")
        for old, new, words in WRONG[re.match(r"def (\w+)", solution)[1]]:
            said = feedback(solution.replace(old, new), stub)
            assert said.startswith("Not yet.") and words in said


def test_the_stored_file_shows_everywhere_and_is_fully_checked(lesson):
    notebook = nbformat.read(lesson, as_version=4)
    nbformat.validate(notebook)
    text = lesson.read_text(encoding="utf-8")
    assert "widgets" not in notebook.metadata and "widget-view" not in text
    assert not re.search("nbval|raises-exception", text, re.IGNORECASE)
    for cell in notebook.cells:
        # jupyterlab-deck never shows a cell marked "-", and jumps over some subslides.
        assert cell.metadata.slideshow.slide_type in ("slide", "fragment", "skip")
        assert cell.get("execution_count", 1)
        for output in cell.get("outputs", []):
            assert output.output_type != "error" and output.get("name") != "stderr"
            if output.get("data", {}).get("text/plain", "").startswith("<"):
                assert "image/png" in output.data
    for link in re.findall(r"\]\((\w+\.ipynb)\)", text):
        assert (lesson.parent / link).exists()
