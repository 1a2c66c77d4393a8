"""Measure one slope from values of the loss alone, with an error bar."""

import math
from collections.abc import Callable
from typing import NamedTuple

from gdutils.support.arrays import EPS

FLOAT32_EPS = 2.0**-23  # the share of a number that rounding to float32 may change
RATIO = 3.713  # between rungs; not round, so that no ripple in the loss can hide on all of them
FIRST_STEP = 2e-4  # of the parameter's size: three rungs from here suit a smooth float64 loss
FITTED = 3  # neighbouring rungs, which give a slope and its error
LOWEST, HIGHEST = -16, 14  # rungs: from the parameter's last digits to 10,000 times its size
MOST_RUNGS = 50  # upwards from a tiny parameter: enough to get from 1e-24 to 1
MARGIN = 10  # error bars are estimates, so a value is refuted only this many bars away
SUPPORT = 3  # and it is supported within this many
CLEAR_OF_ROUNDING = 100  # rounding steps: a sum over many rows can be off by fewer than this
UNCHECKED = 2  # of the shortest slopes, which have none shorter to reveal their rounding error
# How well a slope is known, as a share of itself:
EXACT = 1e-8  # all that differences can give in float64, so there is no need to look further
SHARP = 1e-4  # enough, if shorter steps only get worse
SOUND = 0.01  # too good to come about by chance
ROUGH = 0.1  # shows the sign and the size
KINK_RUNGS = 4  # over which a gap must hold: noise seldom does so for more than two
STEADY = 0.05  # a kink's gap changes by less than this from rung to rung, a bend's by RATIO

Slack = Callable[[], float]  # how far rounding may have moved a claim. It is dear to find out


class Slope(NamedTuple):
    """A measured slope, and how far off it could be."""

    value: float
    error: float
    step: float = math.nan
    kink: tuple[float, float] | None = None  # the slopes to the left and right

    def allows(self, claim: float, slack: Slack = lambda: 0) -> bool:
        """Tell whether `claim` could be this slope."""
        excess = abs(claim - self.value) - MARGIN * self.error
        return excess <= 0 or excess <= slack()

    def is_known_to(self, share: float) -> bool:
        """Tell whether the error is under this share of the value."""
        return self.error < share * abs(self.value)


UNKNOWN = Slope(math.nan, math.inf)


class Ladder:
    """Central differences of `along` about 0, at step sizes that are powers of RATIO.

    Long steps err because the loss bends, short ones because it is rounded. Three neighbouring
    rungs give a slope with the bending extrapolated away, and their misfit gives its error.
    """

    def __init__(self, along: Callable[[float], float], here: float, size: float) -> None:
        self._along, self._here = along, here
        self._rises: dict[int, tuple[float, float]] = {}  # of the loss: ahead, behind
        self._fits: dict[int, tuple[float, float, float, float]] = {}
        self.size = size or 1.0
        self._unnoticed = MARGIN * CLEAR_OF_ROUNDING * EPS * abs(here)  # a change in the loss
        if self.size < 1 and max(map(abs, self._rung(0))) <= self._unnoticed:
            self._rises, self.size = {}, 1.0  # theta is all but 0, so steps of its size do nothing

    def _step(self, rung: int) -> float:
        return FIRST_STEP * self.size * RATIO**rung

    def _rung(self, rung: int) -> tuple[float, float]:
        if rung not in self._rises:
            step = self._step(rung)
            self._rises[rung] = self._along(step) - self._here, self._along(-step) - self._here
        return self._rises[rung]

    def measure(self, claim: float, slack: Slack) -> Slope:
        """Return the best slope on the ladder. `claim` decides only when to stop looking."""
        self._rung(0)
        self._rung(1)
        # Next to 0, a loss such as exp(t) - 1 - t shows its slope only over steps far beyond theta.
        highest = HIGHEST + max(math.ceil(-math.log(self.size, RATIO)), 0)
        for rungs in (range(2, min(highest, MOST_RUNGS) + 1), range(-1, LOWEST - 1, -1)):
            for rung in rungs:
                self._rung(rung)
                slopes = self._slopes()
                best = _best(slopes)
                agrees = best.allows(claim, slack)
                if agrees and best.is_known_to(EXACT):
                    return best
                if rung > 0:
                    # Steps longer than the parameter itself can only help against rounding.
                    improving = best.step == self._step(rung - 2) and self._is_rounding(best)
                    if self._step(rung) > max(self.size, 1) / RATIO and not improving:
                        break
                elif agrees and best.is_known_to(SHARP) and slopes[0].error > MARGIN * best.error:
                    return best
        best = _best(slopes[UNCHECKED:])
        if not best.allows(claim, slack):
            best = self._with_doubts(best, slopes, claim, slack)
        return best._replace(kink=self._kink(best))

    def curvature(self) -> float:
        """Return the size of the second derivative, or 0 if no step showed any bending."""
        bends = [
            abs(sum(rises)) / self._step(rung) ** 2
            for rung, rises in sorted(self._rises.items())
            if rung >= 0 and abs(sum(rises)) > CLEAR_OF_ROUNDING * EPS * abs(self._here)
        ]
        curvature = min(bends[:FITTED], default=0)
        return curvature if math.isfinite(curvature) else 0.0

    @property
    def level(self) -> bool:
        """Whether no step changed the loss at all."""
        return not any(rise for rises in self._rises.values() for rise in rises)

    def _slopes(self) -> list[Slope]:
        """Return a slope for each three neighbouring rungs, shortest steps first."""
        slopes: list[Slope] = []
        noise, flat_below = EPS * abs(self._here), False
        for rung in sorted(self._rises)[:-2]:
            if rung not in self._fits:
                self._fits[rung] = self._fit(rung)
            step, value, misfit, smallest_change = self._fits[rung]
            if not math.isfinite(value + misfit):
                continue
            if not smallest_change:  # flat, or else too gentle to show in single precision
                slopes.append(Slope(0.0, FLOAT32_EPS * abs(self._here) / (step * RATIO**2), step))
                flat_below = True
                continue
            # Rounding that showed at a shorter step is present at this one too. Just above
            # a flat stretch, the smallest change is one jump of the loss.
            noise = max(noise, misfit, smallest_change if flat_below else 0)
            flat_below = False
            slopes.append(Slope(value, noise / step, step))
        return slopes

    def _fit(self, rung: int) -> tuple[float, float, float, float]:
        """For three rungs: the shortest step, the slope, its misfit, and the smallest change."""
        rises, step = [self._rises[rung + i] for i in range(FITTED)], self._step(rung)
        value, misfit = _extrapolate([(a - b) / (2 * RATIO**i) for i, (a, b) in enumerate(rises)])
        # The sums cancel the slope; what they show besides bending is noise or a kink.
        _, roughness = _extrapolate([(a + b) / RATIO ** (2 * i) for i, (a, b) in enumerate(rises)])
        smallest_change = min((abs(rise) for pair in rises for rise in pair if rise), default=0)
        return step, value / step, max(misfit, roughness / 2), smallest_change

    def _with_doubts(self, best: Slope, slopes: list[Slope], claim: float, slack: Slack) -> Slope:
        """Widen the error where `best` may mislead, as when other sound steps back `claim`."""
        if all(abs(rise) <= self._unnoticed for rises in self._rises.values() for rise in rises):
            # A term such as a sine may lie under the rounding, and long steps average it out.
            return best._replace(error=max(best.error, self._unnoticed))
        if best.value == 0 and (moving := [s for s in slopes if s.step > best.step]):
            best = _best(moving)
        for rival in slopes:
            longer, gap = rival.step > best.step, abs(rival.value - best.value)
            precise = rival.is_known_to(SOUND)
            # Steps within a tiny theta may be lost in a sum such as 1 + theta.
            beyond_tiny_theta = self.size < min(FIRST_STEP, rival.step)
            sound = precise or (longer and (self._is_rounding(rival) or beyond_tiny_theta))
            backs_claim = abs(rival.value - claim) <= SUPPORT * rival.error + slack()
            if sound and backs_claim and gap > SUPPORT * (rival.error + best.error):
                return best._replace(error=gap)
        return best

    def _is_rounding(self, slope: Slope) -> bool:
        return 0 < slope.error * slope.step < CLEAR_OF_ROUNDING * FLOAT32_EPS * abs(self._here)

    def _kink(self, best: Slope) -> tuple[float, float] | None:
        """Find one-sided slopes whose gap stays the same as the steps shrink."""
        rungs = sorted(self._rises)
        gaps = [sum(self._rises[rung]) / self._step(rung) for rung in rungs]
        for i, gap in enumerate(gaps[: 1 - KINK_RUNGS]):
            others = gaps[i + 1 : i + KINK_RUNGS]
            steady = all(abs(other - gap) < STEADY * abs(gap) for other in others)
            if steady and best.error > ROUGH * abs(gap):
                ahead, behind = self._rises[rungs[i + 2]]
                step = self._step(rungs[i + 2])
                return -behind / step, ahead / step
        return None


def _extrapolate(values: list[float]) -> tuple[float, float]:
    """Take values whose errors go with step² and step⁴ to step 0, by Richardson's method."""
    near, far = (values[i] + (values[i] - values[i + 1]) / (RATIO**2 - 1) for i in (0, 1))
    return near + (near - far) / (RATIO**4 - 1), abs(near - far)


def _consistent(one: Slope, other: Slope) -> bool:
    return abs(one.value - other.value) <= MARGIN * (one.error + other.error)


def _best(slopes: list[Slope]) -> Slope:
    """Pick the smallest error, but not from long steps that only see the loss level off."""
    best = UNKNOWN
    for slope in slopes:
        credible = best is UNKNOWN or _consistent(slope, best) or slope.is_known_to(SOUND)
        if credible and slope.error <= best.error:
            best = slope
    return best
