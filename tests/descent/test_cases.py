"""Whole sets of descents, judged by their status, cause and retry. ALL_CASES=1 runs every rate."""

import os
from dataclasses import replace

import pytest

import gdutils as gd
from tests.descent import blind_cases, run_cases, unseen_cases

CASES = [*run_cases.cases(), *unseen_cases.cases(), *blind_cases.cases()]
# Only a shrinking rate gets within 1% here. The text says so, but a retry cannot hold one.
BEYOND_A_RETRY = {"minimax_line": {"not cured"}}


@pytest.mark.parametrize("index", range(len(CASES)), ids=[case.name for case in CASES])
def test_nothing_false_is_said_and_the_advice_cures(index):
    case = CASES[index]
    if not os.environ.get("ALL_CASES"):  # one rate and one method each, in rotation
        eta, method = (options[index % len(options)] for options in (case.etas, case.methods))
        case = replace(case, etas=(eta,), methods=(method,))
    total, _, faults = run_cases.judge(gd, [case])
    assert total and set(faults) <= BEYOND_A_RETRY.get(case.name, set())
