"""Whole sets of descents, judged by their status, cause and retry. ALL_CASES=1 runs every rate."""

import os
import statistics
from dataclasses import replace

import pytest

import gdutils as gd
from tests.descent import (
    blind_cases,
    fresh_cases,
    held_out_cases,
    run_cases,
    table_cases,
    unseen_cases,
)

SETS = run_cases, unseen_cases, blind_cases, table_cases, fresh_cases, held_out_cases
CASES = [case for cases in SETS for case in cases.cases()]
METHODS = {case.name: getattr(cases, "METHODS", {}) for cases in SETS for case in cases.cases()}
# These close in too slowly for three retries, each of which asks for ten times the steps.
TOO_SLOW = {"quartic", "island_from_raw_isotopes"}


@pytest.mark.parametrize("index", range(len(CASES)), ids=[case.name for case in CASES])
def test_nothing_false_is_said_and_the_advice_cures(index):
    case = CASES[index]
    if not os.environ.get("ALL_CASES"):  # one rate and one method each, in rotation
        eta, method = (options[index % len(options)] for options in (case.etas, case.methods))
        case = replace(case, etas=(eta,), methods=(method,))
    total, _, faults = run_cases.judge(gd, [case], METHODS[case.name])
    assert total and set(faults) <= ({"not cured"} if case.name in TOO_SLOW else set())


def test_what_a_diagnosis_costs():
    costs = []
    for index, case in enumerate(CASES):
        loss, gradient = gd.Counted(case.loss), gd.Counted(case.gradient)
        eta, n_iters = case.etas[index % len(case.etas)], (20, 301, 1500)[index % 3]
        run = gd.descend(gd.Problem(loss, gradient), case.start, eta, n_iters)
        before = loss.calls + gradient.calls
        if run.cause:
            costs.append(loss.calls + gradient.calls - before)
            assert costs[-1] <= 30 * (2 * len(run.losses) - 1) + 10_000
    assert statistics.median(costs) < 2000
