"""What a student is told about an answer."""

import copy
import itertools
import re

import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter

import gdutils as gd

RIGHT = np.array([1.0, -2, 5])


def said(judge, answer, capsys):
    mark = gd.exercise(judge)(answer)
    text = capsys.readouterr().out
    assert bool(mark) == text.startswith("Right.")
    return text


@pytest.mark.parametrize(
    ("got", "words"),
    [
        (RIGHT * 7, "7 times"),
        (-RIGHT, "opposite sign"),
        (RIGHT[::-1], "wrong places"),
        (RIGHT + 1, "too large by 1"),
        (RIGHT * [1, 0, 1], "in part: result[1]. There it is zero"),
        (RIGHT**2 + 1, "differs from the right one"),
        (RIGHT[:, None], "shape (3, 1), but should be an array of shape (3,)"),
    ],
)
def test_a_pattern_is_named_beside_the_values(got, words):
    with pytest.raises(AssertionError) as feedback:
        gd.expect(got, RIGHT)
    assert words in str(feedback.value) and "right: [1, -2, 5]" in str(feedback.value)


def test_what_counts_as_equal():
    gd.expect(0.1 + 0.2 - 0.3, 0)
    for got, right in (
        (1 + 1j, 1),
        (np.array([1 + 1j]), [1]),
        ("1", 1),
        (np.nan, 1),
        (2e-20, 1e-20),
    ):
        with pytest.raises(AssertionError):
            gd.expect(got, right)


def judge_step(step):
    for theta, eta in ((4.0, 0.1), (-3.0, 0.5)):
        gd.expect(
            step(theta, eta),
            theta - 2 * eta * theta,
            {"Eta is built in.": 0.8 * theta, "Uphill.": theta + 2 * eta * theta},
        )


def test_a_listed_mistake_must_fit_every_case(capsys):
    assert said(judge_step, lambda theta, eta: theta + 2 * eta * theta, capsys) == (
        "Not yet. Uphill.\n  call:  <lambda>(theta=4, eta=0.1)\n  yours: 4.8\n  right: 3.2\n"
    )
    text = said(judge_step, lambda theta, eta: 1.2 * theta + 0 * eta, capsys)
    assert "Uphill" not in text  # though it gives the same in the first case


def test_a_steps_length_is_named_with_the_call(capsys):
    def step(theta, eta):
        return theta - 4 * eta * theta

    text = said(judge_step, step, capsys)
    assert "Your change to theta is 2 times" in text and "step(theta=4, eta=0.1)" in text
    assert "yours: 2.4" in text and "right: 3.2" in text


def test_an_error_shows_the_students_line(capsys):
    def step(theta, eta):
        slope = np.linalg.inv(theta)
        return theta - eta * slope

    assert "slope = np.linalg.inv(theta)" in said(judge_step, step, capsys)


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("b", "c", "yours: 'c'"),
        ("b", 2, "is one number, but should be text"),
        ({"w": RIGHT, "b": 1}, {"w": -RIGHT, "b": 1}, "result['w'] has the opposite sign"),
        ({"w": RIGHT, "b": 1}, {"w": RIGHT}, "keys ['w'], but should be a dict with the keys ['b'"),
        ((1, RIGHT), (1, RIGHT[:2]), "result[1] is an array of shape (2,)"),
        (("up", 3), ("down", 3), "result[0] differs"),
        (RIGHT, (1, RIGHT[1:]), "is 2 separate parts, but should be an array of shape (3,)"),
        (RIGHT, (1, RIGHT, 5), "result[1] is an array of shape (3,), but should be one number"),
        ({1, 2}, {1, 3}, "differs"),
    ],
)
def test_words_dicts_and_tuples(right, wrong, words):
    gd.expect(copy.deepcopy(right), right)
    with pytest.raises(AssertionError, match=re.escape(words)):
        gd.expect(wrong, right)
    with pytest.raises(AssertionError, match="Listed"):
        gd.expect(wrong, right, {"Not this.": None, "Listed.": copy.deepcopy(wrong)})


def test_the_judges_own_error_is_raised(capsys):
    def judge(answer):
        gd.expect(answer(1), np.sqroot(1))

    with pytest.raises(AttributeError, match="sqroot"):
        said(judge, lambda v: v, capsys)


def test_a_generators_error_is_the_answers(capsys):
    def walk(v):
        yield 1 / v

    assert "raised ZeroDivisionError" in said(lambda f: next(f(0)), walk, capsys)


def test_a_gradient_that_a_checker_refuses_is_the_answers_fault(capsys):
    text = said(lambda f: gd.check_gradient(np.sin, f, 1), lambda t: None, capsys)
    assert "return missing" in text


def test_a_rounded_result_is_called_rounded():
    with pytest.raises(AssertionError, match="rounded"):
        gd.expect(0.429, 3 / 7)
    with pytest.raises(AssertionError, match="differs"):
        gd.expect(0.427, 3 / 7)


def test_whatever_is_said_of_a_random_result_is_true():
    random = np.random.default_rng(0)
    for _ in range(300):
        right, got = random.integers(-2, 3, (2, random.integers(1, 4)))
        try:
            gd.expect(got, right)
        except AssertionError as error:
            text = str(error)
            assert not np.array_equal(got, right)
            assert "wrong places" not in text or sorted(got) == sorted(right)
            assert "opposite sign in every" not in text or np.array_equal(got, -right)
            assert "zero in every" not in text or not got.any()
            assert "rounded" not in text
        else:
            assert np.array_equal(got, right)


@pytest.mark.parametrize(
    "answer",
    [
        ...,
        lambda t, e: ...,
        lambda t, e: np.array([t, ...]),
        lambda t, e: t - e * ...,
        lambda t, e: {"a": (1, ...)},
    ],
)
def test_half_finished_is_not_attempted(answer, capsys):
    assert said(judge_step, answer, capsys).startswith("Not attempted")


def test_a_right_answer_is_true_and_shows_nothing_more(capsys):
    mark = gd.exercise(judge_step)(lambda theta, eta: theta - 2 * eta * theta)
    assert repr(mark) == "<right>" and mark and DisplayFormatter().format(mark) == ({}, {})
    assert capsys.readouterr().out == "Right.\n"


def test_a_report_is_shown_without_a_second_verdict(capsys):
    def judge(gradient):
        report = gd.check_gradient(np.sin, gradient, 1)
        if not report:
            raise AssertionError(report)

    assert said(judge, lambda t: -np.cos(t), capsys).startswith("Not yet. The gradient and the")


def test_arguments_that_come_back_unchanged(capsys):
    assert "return theta as it was given" in said(judge_step, lambda theta, eta: theta, capsys)


def test_a_result_that_is_not_a_number():
    with pytest.raises(AssertionError, match="NaN"):
        gd.expect([np.nan, 1], [0, 1])


def test_infinity_matches_only_itself():
    gd.expect([1, np.inf], [1, np.inf])
    for got, right in ((5, np.inf), ([5, np.inf], [1, np.inf]), ([5, 7], [1, 2])):
        with pytest.raises(AssertionError, match="right:"):
            gd.expect(got, right, {"You divided by zero.": [np.inf, 0]})


def test_numpys_dots_are_no_blank(capsys):
    def answer(v):
        return v[...] + np.ones(2)

    assert "ValueError" in said(lambda f: gd.expect(f(RIGHT), RIGHT), answer, capsys)


def returns_nothing(v):
    2 * v


def unbound(v):
    for cell in v:
        total += cell  # noqa: F821
    return total


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (returns_nothing, "Is a return missing?"),
        (unbound, "total += cell"),
        (unbound, "The call was unbound(v=[1, -2, 5])."),
        (np.sign, "right: [-1, -4, 3]"),
    ],
)
def test_slips_in_the_code_itself(answer, words, capsys):
    assert words in said(lambda f: gd.expect(f(RIGHT), RIGHT - 2), answer, capsys)


def test_one_wrong_number_is_not_called_a_multiple():
    for got, right in ((7, 3), (-7, 3), ([1, 7, 5], [1, 3, 5]), ([5, np.inf], [1, np.inf])):
        with pytest.raises(AssertionError) as feedback:
            gd.expect(got, right)
        assert not any(word in str(feedback.value) for word in ("times", "factor", "NaN"))
    with pytest.raises(AssertionError, match="opposite sign"):
        gd.expect(-3, 3)


def test_a_later_case_is_shown_if_the_first_passes(capsys):
    def judge(answer):
        for v in (RIGHT, RIGHT[:1]):
            gd.expect(answer(v), v)

    text = said(judge, lambda v: v.squeeze(), capsys)
    assert "first test passed" in text and "one number, but should be" in text and "(v=[1])" in text


def test_one_factor_in_the_step_beats_a_varying_one_in_the_result(capsys):
    def judge(step):
        for eta in (0.1, 0.3):
            gd.expect(step(RIGHT, eta), RIGHT - 2 * eta * RIGHT)

    assert "change to theta is 2 times" in said(
        judge, lambda theta, eta: theta * (1 - 4 * eta), capsys
    )


def test_large_arguments_are_sketched(capsys):
    def judge(answer):
        gd.expect(answer(np.ones((4, 4)), {"w": RIGHT}), 1)

    text = said(judge, lambda A, parts: 2, capsys)
    assert "(A=[[1, 1, 1, 1], ... shape (4, 4)], parts={'w': [1, -2, 5]})" in text


def test_an_error_outside_the_students_code_shows_no_line(capsys):
    text = said(lambda f: f(1, 2), abs, capsys)
    assert "TypeError" in text and "It came from" not in text


def test_a_judges_own_assertion_is_the_feedback(capsys):
    def judge(answer):
        raise AssertionError(*answer)

    assert said(judge, ["Count again."], capsys) == "Not yet. Count again.\n"
    assert "failed one of the tests" in said(judge, [], capsys)


def test_an_answer_runs_as_written_and_only_when_the_judge_calls_it(tmp_path, capsys):
    rates, data, calls = np.array([1.0, 2]), tmp_path / "data.txt", []
    data.write_text("precious")

    def answer(n):
        calls.append(n)
        (tmp_path / "log.txt").write_text(data.read_text())
        step = rates / n
        step *= 1000
        return step

    assert said(lambda f: gd.expect(f(4), [1, 1]), answer, capsys).startswith("Not yet")
    assert (calls, rates.tolist(), data.read_text()) == ([4], [1, 2], "precious")


def test_any_two_values_can_be_compared():
    values = [None, 2, 10**400, True, 1j, "b", ["b", "c"], [], {}, {3}, RIGHT, np.ones((2, 2, 2))]
    values += [(1, RIGHT), (1, RIGHT[:2]), [RIGHT, np.ones((3, 2))], [4, None], np.inf, abs]
    values += [{"w": RIGHT}, {"w": None}, {"w": (1, RIGHT)}, {1: 2, "a": 3}, np.empty((0, 2))]
    for got, right in itertools.product(values, repeat=2):
        if got is right:
            gd.expect(got, right)
        else:
            with pytest.raises(AssertionError, match="yours: .*\n  right: "):
                gd.expect(got, right)


def test_of_a_dict_only_the_parts_that_differ_are_shown():
    with pytest.raises(AssertionError) as feedback:
        gd.expect({"a": 1, "b": [2, 3]}, {"a": 1, "b": [2, 5]})
    assert str(feedback.value).endswith("yours: {'b': [2, 3]}\n  right: {'b': [2, 5]}")
