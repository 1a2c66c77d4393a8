import matplotlib
import pytest

import gdutils as gd

matplotlib.use("agg")


@pytest.fixture
def base():
    """Three points on the line 1 + 2x."""
    return gd.LeastSquares([1, 2, 3], [3, 5, 7])


@pytest.fixture
def quadratic():
    return gd.LeastSquares.polynomial(*gd.quadratic_data())
