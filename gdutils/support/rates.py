"""Which parameters share a learning rate. Sliders, limits and advice all go by these groups."""

from collections.abc import Sequence

import numpy as np

from gdutils.support.arrays import Array
from gdutils.support.text import literal

MOST_GROUPS = 6  # more sliders than this would crowd out the picture


class Rates:
    """The groups in an opening `eta`, which is one number, or a flat array with `names`."""

    def __init__(self, eta: Array, names: Sequence[str], intercept: bool) -> None:
        self.opening, everyone = eta, list(range(eta.size))
        # Each group has a slider's label, a phrase for a sentence, and its parameters.
        groups = [("eta", "", everyone)]
        first_apart = eta.size > 1 and (eta[1:] == eta[1]).all()
        if first_apart and intercept:
            groups = [("eta, bias", "the bias", [0]), ("eta, weights", "the weights", everyone[1:])]
        elif first_apart and eta.size > 2:
            groups = [("eta[0]", names[0], [0]), ("eta[1:]", "the rest", everyone[1:])]
        elif 1 < eta.size <= MOST_GROUPS:
            groups = [(f"eta[{j}]", names[j], [j]) for j in everyone]
        elif eta.size > 1:
            groups = [("largest eta", "the largest rate, with the rest in proportion", everyone)]
        self.labels, self._phrases, self.members = zip(*groups, strict=True)

    def values(self, eta: Array) -> list[float]:
        """Return each group's rate."""
        return [float(eta[members].max() if eta.ndim else eta) for members in self.members]

    def eta_for(self, values: Sequence[float]) -> Array:
        """Return the eta that gives the groups these rates."""
        if not self.opening.ndim:
            return np.asarray(values[0], dtype=float)
        eta = self.opening.copy()
        for members, value in zip(self.members, values, strict=True):
            eta[members] = eta[members] / eta[members].max() * value
        return eta

    def in_words(self, values: Sequence[float]) -> str:
        """Write a rate for each group, but for those whose value is 0."""
        pairs = [(literal(v), who) for v, who in zip(values, self._phrases, strict=True) if v]
        return " and ".join(f"{rate} for {who}" if who else rate for rate, who in pairs)
