"""The loop. It takes the steps that it is asked for, and keeps them."""

import math
from itertools import islice

import numpy as np

from gdutils.ground import Place
from gdutils.setup import Setup
from gdutils.squaring import Squaring, squaring_pays
from gdutils.support.arrays import Array, InputError
from gdutils.support.progress import Work

LATELY = 10  # steps, which cover a swing of most bounces
OVERSTEP = 8  # a long run is looked at whenever it has grown by an eighth
AT_ONCE = 2**19  # numbers: a history up to this size gets all its room, and a longer one grows
GROWTH = 8  # times over: few copies, and a run that stops early never pays for the rest


class Descent:
    """The steps taken so far at one rate. About `n_iters` are expected, and more may follow."""

    def __init__(self, setup: Setup, eta: Array, n_iters: int) -> None:
        self.setup, self.eta, self.taken = setup, eta, 0
        self.ended = False  # true once no more steps can come, for one of these reasons or none:
        self.broke_at: Array | None = None  # this next theta, or its loss, was not finite
        self.arrived_at: Place | None = None  # the last theta is within `tol` of this minimum
        self._rows = np.append(setup.start, 1)[None]  # theta and then a 1, which squaring needs
        self._losses = np.array([_loss_at_start(setup)])
        self._steps, self._squaring = setup.thetas(eta), None
        self._lately_from, self._next_look = 0, LATELY
        residuals = setup.problem.residual_matrix
        if setup.plain and residuals is not None and squaring_pays(residuals, n_iters):
            self._squaring = Squaring(residuals, eta)

    @property
    def thetas(self) -> Array:
        """A flat row for each step, the start first."""
        return self._rows[: self.taken + 1, :-1]

    @property
    def losses(self) -> Array:
        """The loss at each of them."""
        return self._losses[: self.taken + 1]

    def advance(self, n_iters: int) -> Work[None]:
        """Step on until there are `n_iters` steps, or the descent ends."""
        if n_iters > self.setup.most_steps:
            raise InputError(
                f"n_iters is too large to keep every step: with {self.setup.start.size:,} "
                f"parameters the limit is {self.setup.most_steps:,}. To go further, descend again "
                "from run.theta."
            )
        if 0 < self.taken < n_iters and not self.ended:
            self.setup.objective.loss(self.thetas[-1])  # the gradient may reuse what this works out
        while self.taken < n_iters and not self.ended:
            first = self.taken + 1
            if self._squaring:
                stop = self._make_room(first + self._squaring.block, n_iters)
                self._squaring.fill(self._rows, self._losses, first, stop)
                self.taken = stop - 1
                yield f"Step {self.taken:,} of {n_iters:,}."
            else:
                yield from self._loop(self._make_room(self._next_look + 1, n_iters), n_iters)
            self._end_if_broken(first)
            if self.taken >= self._next_look and not self.ended:
                self._end_if_arrived()

    def _loop(self, stop: int, n_iters: int) -> Work[None]:
        """Run the student's loop, up to the row `stop`."""
        loss_at, thetas, losses = self.setup.objective.loss, self._rows[:, :-1], self._losses
        for step, theta in enumerate(islice(self._steps, stop - 1 - self.taken), self.taken + 1):
            thetas[step] = theta
            losses[step] = loss = loss_at(theta)
            self.taken = step
            if not math.isfinite(loss):
                return
            yield f"Step {step:,} of {n_iters:,}."
        self.ended = self.taken < stop - 1  # the method has stopped yielding

    def _end_if_broken(self, first: int) -> None:
        """Cut off the steps from the first NaN or infinity. Those never heal, so the last tells."""
        if not (math.isfinite(self.losses[-1]) and np.isfinite(self.thetas[-1]).all()):
            finite = np.isfinite(self.losses[first:]) & np.isfinite(self.thetas[first:]).all(axis=1)
            broken = first + int(finite.argmin())
            self.broke_at, self.taken, self.ended = self.thetas[broken].copy(), broken - 1, True

    def _end_if_arrived(self) -> None:
        """Look at the ground, but only if that is free or theta has all but stood still of late."""
        setup, step, lately = self.setup, self.taken, self.thetas[self._lately_from :]
        self._lately_from, self._next_look = step, step + max(LATELY, step // OVERSTEP)
        if not setup.formula:
            moved, travelled = np.ptp(lately, axis=0).max(), np.abs(lately[-1] - setup.start).max()
            # No move at all may be chance, as when a random batch holds no mistakes.
            if not 0 < moved <= setup.tol * travelled:
                return
            self._lately_from, self._next_look = 2 * step - LATELY, 2 * step  # probing is dear
        place = setup.place_of(lately[-1])
        if place and setup.is_within_tol(lately[-1], place.bowl):
            self.arrived_at, self.ended = place, True

    def _make_room(self, stop: int, n_iters: int) -> int:
        """Make room for the rows before `stop`, or up to step `n_iters`. Return where they stop."""
        stop = min(stop, n_iters + 1)
        if stop > len(self._rows):
            kept, width = self.taken + 1, self._rows.shape[1]
            length = max(n_iters + 1, 2 * kept)
            if length * width > AT_ONCE:
                length = min(length, max(stop, GROWTH * kept))
            rows = np.empty((length, width), order="F" if self._squaring else "C")
            losses = np.empty(length)
            rows[:kept], losses[:kept] = self._rows[:kept], self._losses[:kept]
            self._rows, self._losses = rows, losses
        return stop


def _loss_at_start(setup: Setup) -> float:
    try:
        loss = setup.objective.loss(setup.start)
    except (ValueError, IndexError) as error:
        error.add_note(f"The loss was called with theta0, of shape {setup.form.shape}.")
        raise
    if not math.isfinite(loss):
        raise InputError(
            "The loss is not finite at theta0, step 0. Start inside its domain, away from "
            "log(0) and division by zero, and look for missing values in its data."
        )
    return loss
