"""The figures of the two experiments that the course mirrors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gdutils as gd

END = [1.1251597, 2.0531252, 2.9152250, 4.1189597, 5.0500212, 5.9049405]
END += [6.9738375, 8.0008837, 8.8621347, 9.9860833, 10.9052920]


@pytest.fixture
def linear():
    return gd.LeastSquares(*gd.linear_data())


def test_linear_run_hits_the_cap_and_says_so(linear):
    run = gd.descend(linear, np.zeros(11), 0.01, 1e4)
    assert_allclose(run.theta, END, atol=1e-7, rtol=0)
    assert run.losses[-1] == pytest.approx(0.9049793, abs=1e-7)
    assert run.status == "out_of_steps"


def test_numerical_gradient_ends_at_the_same_place(linear):
    loss = gd.Counted(linear.functions[0])
    gd.numerical_gradient(loss, np.zeros(11))
    assert loss.calls == 22
    problem = gd.Problem(loss, lambda theta: gd.numerical_gradient(loss, theta, epsilon=0.01))
    assert_allclose(gd.descend(problem, np.zeros(11), 0.01, 1e4).theta, END, atol=1e-7, rtol=0)


def test_linear_exact_figures(linear):
    assert linear.solution[0] == pytest.approx(1.0623569, abs=1e-7)
    assert linear.loss(linear.solution) == pytest.approx(0.9048449, abs=1e-7)
    assert linear.eta_limit == pytest.approx(0.2802192, abs=1e-7)
    assert gd.descend(linear, np.zeros(11), 0.3, 1e4).status == "diverged"


def test_quadratic_run(quadratic):
    run = gd.descend(quadratic, [1, 1, 1], [0.05, 5e-5, 5e-5], 1000)
    assert_allclose(run.theta, [493.9617424, 2.1557625, 1.8655162], atol=1e-7, rtol=0)
    assert 100 * run.losses[-1] == pytest.approx(565.9681, abs=1e-4)
    assert run.status == "out_of_steps"


def test_quadratic_exact_figures(quadratic):
    raw, scaled = quadratic.curvatures, quadratic.standardized().curvatures
    assert raw[0] / raw[-1] == pytest.approx(95_989, abs=1)
    assert scaled[0] / scaled[-1] == pytest.approx(60.8, abs=0.05)
    assert quadratic.eta_limit == pytest.approx(9.66199e-5, rel=1e-6)
    assert_allclose(quadratic.solution, [500, 0, 2], atol=1e-10)


def test_negative_x_is_no_obstacle():
    x = np.linspace(-15, 15, 100)
    problem = gd.LeastSquares.polynomial(x, 2 * x**2 + 500)
    run = gd.descend(problem, [1, 1, 1], [0.05, 5e-5, 5e-5], 1000)
    assert_allclose(run.theta, [500, 0, 2], atol=1e-3)
