"""What nbval cannot see: sliders, exercises, and the state of the stored files."""

import ast
import itertools
import re
import symtable

import nbformat
import numpy as np
import pandas as pd
import pytest

from tests.lessons import worked_cases
from tests.lessons.running import LESSONS, PAGES, cells, ends, frame, run_all, run_once, sweep
from tests.lessons.wrong_answers import ALSO_RIGHT, WRONG


@pytest.fixture(scope="module", params=LESSONS, ids=lambda path: path.stem)
def lesson(request):
    return request.param


@pytest.fixture(scope="module")
def finished(lesson):
    return run_once(LESSONS.index(lesson) + 1)


def tagged(lesson, tag):
    return [cell for cell in cells(lesson) if tag in cell.metadata.get("tags", [])]


def drawing(panel):
    return re.findall(r' [dxy]="([^"]*)"', frame(panel))


def test_there_are_eight_lessons_and_five_bugs_to_find():
    assert len(LESSONS) == 8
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


def test_exercises(lesson, finished, capsys, tmp_path):
    cell_numbers = itertools.count()

    def feedback(answer, stub):
        scope = dict(finished[0])
        cell = tmp_path / f"cell{next(cell_numbers)}.py"  # a notebook keeps a cell's source too
        cell.write_text(f"{answer}\n{stub.source.splitlines()[-1]}", encoding="utf-8")
        exec(compile(cell.read_text(encoding="utf-8"), cell, "exec"), scope)
        return capsys.readouterr().out

    stubs, solutions = tagged(lesson, "exercise"), tagged(lesson, "solution")
    assert len(stubs) >= 2
    capsys.readouterr()
    for stub, folded in zip(stubs, solutions, strict=True):
        assert stub.outputs[0].text.startswith("Not attempted")
        assert re.findall("<summary>(.*)</summary>", folded.source) == ["Hint", "Solution"]
        solution = re.search("```python\n(.*?)```", folded.source, re.DOTALL)[1]
        assert feedback(solution, stub).startswith("Right.")
        name = re.match(r"def (\w+)", solution)[1]
        for old, new in ALSO_RIGHT.get(name, ()):
            assert old in solution
            assert feedback(solution.replace(old, new), stub).startswith("Right.")
        for old, new, words in WRONG[name]:
            said = feedback(solution.replace(old, new), stub)
            assert said.startswith("Not yet.") and words in said


def test_each_hint_works_the_first_case_of_its_check(lesson, finished, capsys):
    for stub, folded in zip(tagged(lesson, "exercise"), tagged(lesson, "solution"), strict=True):
        check, name = re.fullmatch(r"(\w+)\((\w+)\)", stub.source.splitlines()[-1]).groups()
        work, stages = getattr(worked_cases, name), []

        def stops_at_once(*arguments, work=work, stages=stages):
            stages += work(*arguments)
            raise RuntimeError

        finished[0][check](stops_at_once)
        hint = folded.source.split("</details>")[0]
        rows = re.findall(r"^\|.*\| `(.*)` \| (.*) \|$", hint, re.MULTILINE)
        for (value, shape), stage in zip(rows, stages, strict=True):
            np.testing.assert_allclose(ast.literal_eval(value), stage, rtol=5e-4, atol=1e-12)
            assert shape.replace("\xa0", " ") == (
                f"`{np.shape(stage)}`" if np.ndim(stage) else "a number"
            )
        scope = {}
        exec(f"{stub.source.splitlines()[0]}\n    raise RuntimeError", scope)
        finished[0][check](scope[name])
        call = re.findall(r"The call was (.*)\.", capsys.readouterr().out)[-1]
        assert f"`{call}`" in hint


@pytest.mark.parametrize("lesson", PAGES, ids=lambda path: path.stem)
def test_the_stored_file_shows_everywhere_and_is_fully_checked(lesson):
    notebook = nbformat.read(lesson, as_version=4)
    nbformat.validate(notebook)
    text = lesson.read_text(encoding="utf-8")
    assert "widgets" not in notebook.metadata and "widget-view" not in text
    assert not re.search("nbval|raises-exception", text, re.IGNORECASE)
    for cell in notebook.cells:
        assert cell.metadata.slideshow.slide_type in ("slide", "fragment", "-", "skip")
        assert cell.get("execution_count", 1)
        for output in cell.get("outputs", []):
            assert output.output_type != "error" and output.get("name") != "stderr"
            if output.get("data", {}).get("text/plain", "").startswith("<"):
                assert "image/png" in output.data
    for link in re.findall(r"\]\((\w+\.ipynb)\)", text):
        assert (lesson.parent / link).exists()


def test_no_assert_is_in_the_readers_way(lesson):
    hidden = tagged(lesson, "plumbing")
    assert all(cell.metadata.jupyter.source_hidden for cell in hidden)
    code = [cell for cell in cells(lesson) if cell.cell_type == "code" and cell not in hidden]
    assert not [cell.source for cell in code if re.search(r"^\s*assert ", cell.source, re.M)]


def global_names(source):
    """Return the notebook variables that some code reads, and those that it sets."""
    tables, read = [top := symtable.symtable(source.replace("%time ", ""), "", "exec")], set()
    for table in tables:
        tables += table.get_children()
        read |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    return read, {symbol.get_name() for symbol in top.get_symbols() if symbol.is_assigned()}


def test_folded_cells_and_answers_keep_out_of_each_others_way(lesson):
    likely_in_an_answer = {*"xyXnrtHbwcpz", "theta", "eta", "beta", "slope", "loss", "gradient"}
    likely_in_an_answer |= {"residuals", "start", "problem", "run", "step", "rows", "weights"}
    likely_in_an_answer |= {"means", "mean", "std", "features", "velocity", "epsilon", "history"}
    hidden, folded_names = tagged(lesson, "plumbing"), set()
    for cell in hidden:
        read, assigned = global_names(cell.source)
        assert not (read | assigned) & likely_in_an_answer, cell.source[:40]
        # A check, and a stand-in for an answer, are there to be called by name.
        folded_names |= {name for name in assigned if not name.startswith(("check_", "our_"))}
    for cell in cells(lesson):
        if cell.cell_type == "code" and cell not in hidden:
            assert not set.union(*global_names(cell.source)) & folded_names, cell.source[:40]


EXPONENTIAL = """
def sample_loss(z, y):
    return np.exp(-(2 * y - 1) * z)
def sample_slope(z, y):
    return -(2 * y - 1) * np.exp(-(2 * y - 1) * z)
"""
HINGE = """
def sample_loss(z, y):
    return np.maximum(0, 1 - (2 * y - 1) * z)
def sample_slope(z, y):
    return -(2 * y - 1) * ((2 * y - 1) * z < 1)
"""


QUESTION = 'clues, label, is_yes = ["bill_depth_mm"], "sex", lambda column: column == "male"'
SQUARE = "{0}_loss, {0}_slope = (lambda {1}: ({2}) ** 2), (lambda {1}: 2 * ({2}))"
LOG_COSH = "{0}_loss, {0}_slope = (lambda {1}: np.log(np.cosh({2}))), (lambda {1}: np.tanh({2}))"


def share_right(scope):
    return np.mean((scope["lean"](scope["fit"].theta, scope["raw"]) > 0) == scope["y"])


@pytest.mark.parametrize("loss", [SQUARE, LOG_COSH], ids=["square", "log cosh"])
def test_lesson_6_follows_a_loss_that_cuts_at_a_half(loss):
    on_the_number, on_the_question = (
        loss.format("miss", "r", "r"),
        loss.format("sample", "z, y", "z - y"),
    )
    scope, _ = run_all(LESSONS[5], your_number_loss=on_the_number, your_loss=on_the_question)
    assert scope["fit"].status == scope["robust_run"].status == "converged"
    assert share_right(scope) == np.mean((scope["X"] @ scope["fit"].theta > 0.5) == scope["y"])
    assert share_right(scope) > 0.87
    close = 1e-5 if loss is SQUARE else 0.05
    assert scope["fits"]["your loss"] == pytest.approx(scope["problem"].solution, rel=close)


def test_lesson_6_forgives_a_wild_outlier():
    table = tagged(LESSONS[5], "your-table")[0].source + "\ndf.loc[0, output] *= 1000"
    fits = run_all(LESSONS[5], your_table=table, your_question=QUESTION)[0]["fits"]
    assert fits["your loss"][1] == pytest.approx(48.2, rel=0.01) and fits["squared error"][1] < 0


def test_lesson_6_fits_a_table_that_has_no_yes_or_no_column(capsys):
    table = """
df = pd.DataFrame({"hours": [1, 2, 4, 5], "mark": [3, 5, 9, 11]})
inputs, output, kinds = ["hours"], "mark", []
"""
    with pytest.raises(KeyError, match="sex"):  # the second half still asks about penguins
        run_all(LESSONS[5], your_table=table)
    assert re.search(r"intercept +1 +1\nhours +2 +2\n", capsys.readouterr().out)


def test_lesson_6_takes_text_as_an_input_and_as_a_clue():
    table, question = (tagged(LESSONS[5], t)[0].source for t in ("your-table", "your-question"))
    scope, _ = run_all(
        LESSONS[5],
        your_table=table.replace('["flipper_length_mm", "bill_length_mm"]', '["species"]'),
        your_question=question.replace('"bill_depth_mm"', '"species"'),
    )
    means = scope["df"].groupby("species")["body_mass_g"].mean().to_numpy()
    assert scope["problem"].solution == pytest.approx([means[0], *means[1:] - means[0]])
    assert share_right(scope) > 0.8


@pytest.mark.parametrize(
    ("columns", "loss"),
    [
        (["area"], {}),
        (["area", "age"], {"your_loss": EXPONENTIAL}),
        (["area", "age", "rooms"], {"your_loss": HINGE}),
    ],
)
def test_lesson_6_follows_another_table_and_another_loss(tmp_path, columns, loss, capsys):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        random.uniform([50, 0, 1], [250, 90, 8], (53, 3)), columns=["area", "age", "rooms"]
    )
    table["price"] = 4e4 + table[columns] @ [3000, -500, 8000][: len(columns)]
    table["stars"] = table["area"] / 50 + random.normal(size=53)
    table.to_csv(tmp_path / "houses.csv", sep=";", index=False)
    own_cell = f"""
df = read({str(tmp_path / "houses.csv")!r})
look_at(df)
stop_if_misread(df)
inputs, output, kinds = {columns}, "price", []
"""
    question = f"""
clues, label = {columns}, "stars"
def is_yes(column):
    return column > 3
"""
    scope, panels = run_all(LESSONS[5], your_table=own_cell, your_question=question, **loss)
    assert scope["problem"].solution[:2] == pytest.approx([4e4, 3000])
    assert scope["fits"]["your loss"] == pytest.approx(scope["problem"].solution, rel=1e-4)
    assert share_right(scope) > 0.7
    low, high = next(a for a in panels[-1].figure.axes if a.get_title() != "The path").get_xlim()
    assert len(columns) > 2 or 30 < low < table["area"].min() < table["area"].max() < high < 270
    for panel in panels:
        sweep(panel)
    for stub, folded in zip(
        *(tagged(LESSONS[5], t) for t in ("exercise", "solution")), strict=True
    ):
        exec(re.search("```python\n(.*?)```", folded.source, re.DOTALL)[1], scope)
        assert eval(stub.source.splitlines()[-1], scope)
