"""The data of the course's two experiments."""

import numpy as np

from gdutils.support.arrays import Array, as_count


def quadratic_data(n_samples: int = 100) -> tuple[Array, Array]:
    """Return evenly spaced x from 0 to 15, and y = 2x² + 500 without noise.

    >>> quadratic_data(4)
    (array([ 0.,  5., 10., 15.]), array([500., 550., 700., 950.]))
    """
    x = np.linspace(0, 15, as_count(n_samples, "n_samples", least=1))
    return x, 2 * x**2 + 500


def linear_data(n_samples: int = 1000, n_features: int = 10) -> tuple[Array, Array]:
    """Return uniform features X, and y = 1 + 2 x1 + 3 x2 + ... plus standard normal noise.

    >>> X, y = linear_data()
    >>> X.shape, y.shape
    ((1000, 10), (1000,))
    """
    rows, columns = as_count(n_samples, "n_samples", 1), as_count(n_features, "n_features", 1)
    random = np.random.RandomState(666)  # its stream is frozen across NumPy versions
    X = random.random_sample((rows, columns))
    return X, 1 + X @ np.arange(2.0, columns + 2) + random.standard_normal(rows)
