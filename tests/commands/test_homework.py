"""What students get has hints, no saved answers, and on request no solutions."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from gdutils.commands.errors import CommandError
from gdutils.commands.homework import for_students
from gdutils.commands.main import main
from tests.lessons.running import LESSONS, cells


def handed_out(folder, cell, solutions=True):
    nbformat.write(new_notebook(cells=[cell]), folder / "lesson.ipynb")
    return for_students(folder / "lesson.ipynb", solutions)["cells"][0]


def test_without_solutions_changes_nothing_else(tmp_path):
    main(["copy", str(tmp_path), "--without-solutions"])
    for lesson in LESSONS:
        nbformat.validate(nbformat.read(tmp_path / lesson.name, as_version=4))
        for given, original in zip(cells(tmp_path / lesson.name), cells(lesson), strict=True):
            if "solution" in original.metadata.get("tags", []):
                hint, _solution = original.source.split("</details>", 1)
                assert given.source == f"{hint}</details>" and "Hint" in hint
            else:
                assert given == original


@pytest.mark.parametrize(
    ("saved", "said", "stub"),
    [
        (
            'def helper():\n    return 42\ndef f(x=1):\n    """Do."""\n    return 42\ncheck_f(f)',
            "",
            'def f(x=1):\n    """Do."""\n    return ...\n\n\ncheck_f(f)',
        ),
        ("eta = 42  # was ...\ncheck_eta(eta)\nprint(42)", "Right.", "eta = ...\n\ncheck_eta(eta)"),
        ("y = x[..., 0]  # was ...\ncheck_y(y)", "", "y = ...\n\ncheck_y(y)"),
        ("def f(:\n    return 42\ncheck_f(f)", "", "...\n\ncheck_f(f)"),
    ],
)
def test_a_saved_answer_becomes_a_stub(tmp_path, saved, said, stub):
    outputs = [new_output("stream", text=said)]
    cell = new_code_cell(saved, metadata={"tags": ["exercise"]}, outputs=outputs)
    given = handed_out(tmp_path, cell)
    assert (given["source"], given["outputs"]) == (stub, [])


def test_a_solution_that_cannot_be_found_stops_the_command(tmp_path):
    cell = new_markdown_cell("Answer:\n```python\n42\n```", metadata={"tags": ["solution"]})
    with pytest.raises(CommandError, match="lacks <summary>Solution"):
        handed_out(tmp_path, cell, solutions=False)


def test_a_broken_notebook_is_named(tmp_path):
    (tmp_path / "merged.ipynb").write_text("<<<<<<< HEAD")
    with pytest.raises(CommandError, match="merged.ipynb is not a readable notebook"):
        for_students(tmp_path / "merged.ipynb")
