"""Measure how a loss curves, from differences of its gradient."""

import math

import numpy as np

from gdutils.minimum import Minimum
from gdutils.support.arrays import Array
from gdutils.support.functions import Objective

ALL_AXES = 100  # the most parameters for which the whole Hessian is measured
SOME_AXES = 40  # beyond that, this many directions stand in for it
NUDGE = 1e-4  # of a parameter's size, or of 1: long enough to keep clear of rounding
SHRINK = 100  # the nudge is cut by this while the gradient bends over it
MOST_NUDGES = 5  # which takes it to a parameter's last digits
STRAIGHT = 1e-3  # the bend that is allowed; the difference errs by its square
MISS_SAMPLES = 3  # random moves: one could happen to round well
FLAT = 1e-12  # of the largest curvature: differences cannot tell anything less from zero


class Hessian:
    """The curvatures at a point, after scaling each parameter so that its own curvature is 1."""

    def __init__(self, objective: Objective, theta: Array, gradient: Array) -> None:
        self._objective, self._theta, self._gradient = objective, theta, gradient
        self._shortest_nudge = math.inf
        self._complete = theta.size <= ALL_AXES
        if self._complete:
            basis = np.eye(theta.size)
            matrix = np.array([self._times(direction) for direction in basis])
            diagonal = np.sqrt(np.abs(np.diag(matrix)))
            self._units = np.where(diagonal > 0, diagonal, 1)
            matrix /= np.outer(self._units, self._units)
        else:
            basis, matrix = self._main_directions()
            self._units = np.ones(theta.size)
        symmetric = np.nan_to_num(matrix + matrix.T, posinf=0, neginf=0) / 2
        self.curvatures, turns = np.linalg.eigh(symmetric)
        self._axes = turns.T @ basis
        self.axes = self._axes / self._units  # a row each, in theta's own units
        self._least = FLAT * (np.abs(self.curvatures).max() or 1)
        self._curved = np.abs(self.curvatures) > self._least
        self.convex = bool((self.curvatures > self._least).all())

    def newton_step(self, gradient: Array) -> Array:
        """Return the move to where the gradient vanishes, as far as the loss curves at all."""
        axes = self.axes[self._curved]
        return np.asarray(-(axes @ gradient / self.curvatures[self._curved]) @ axes)

    def downhill_step(self, gradient: Array) -> Array:
        """Return Newton's step in a bowl, and elsewhere one that leads down instead of up."""
        curvatures = np.maximum(np.abs(self.curvatures), self._least)
        return np.asarray(-(self.axes @ gradient / curvatures) @ self.axes)

    def rounding_miss(self, theta: Array, size: float) -> Array:
        """Return how far rounding makes Newton's step miss a resting place from next to it."""
        if not self._complete:
            return np.zeros(theta.size)
        misses, axes = [], self._axes[self._curved]
        for shares in np.random.default_rng(0).uniform(-1, 1, (MISS_SAMPLES, theta.size)):
            move = NUDGE * min(self._shortest_nudge, size) * shares
            back = self.newton_step(self._objective.probe_gradient(theta + move))
            misses.append(np.abs(back + axes @ (move * self._units) @ axes / self._units))
        return np.asarray(np.nan_to_num(np.max(misses, axis=0)))

    def bowl(self, theta: Array, loss: float) -> Minimum:
        """Return the bowl with these curvatures and its bottom at theta."""
        axes, curvatures = self._axes[self._curved], np.abs(self.curvatures[self._curved])
        root = np.sqrt(curvatures / 2)[:, None] * axes * self._units
        family = not self._curved.all() and (self._complete or not len(axes))
        return Minimum(theta, loss, root, len(axes), axes if family else None)

    def _times(self, direction: Array) -> Array:
        """Return the Hessian times a unit vector, from the longest nudge over which it holds."""
        nudge = NUDGE * max(float(np.abs(self._theta) @ np.abs(direction)), 1)
        best, least_bend = np.zeros(direction.size), math.inf
        for _ in range(MOST_NUDGES):
            move = nudge * direction
            ahead = self._objective.probe_gradient(self._theta + move) - self._gradient
            behind = self._gradient - self._objective.probe_gradient(self._theta - move)
            bend = abs(float((ahead - behind) @ direction / ((ahead + behind) @ direction or 1)))
            if bend < least_bend:
                best, least_bend = (ahead + behind) / (2 * nudge), bend
            if bend < STRAIGHT:
                break
            nudge /= SHRINK
        self._shortest_nudge = min(self._shortest_nudge, nudge)
        return best

    def _main_directions(self) -> tuple[Array, Array]:
        """Follow the gradient and a random direction through the Hessian, as Lanczos did."""
        waiting = [self._gradient, np.random.default_rng(0).normal(size=self._theta.size)]
        basis, products = np.empty((0, self._theta.size)), []
        while waiting and len(basis) < SOME_AXES:
            direction = new = waiting.pop(0)
            for _ in range(2):  # one pass leaves rounding errors along the old directions
                new = new - basis @ new @ basis
            if np.linalg.norm(new) > math.sqrt(FLAT) * np.linalg.norm(direction):
                basis = np.vstack([basis, new / np.linalg.norm(new)])
                products.append(self._times(basis[-1]))
                waiting.append(products[-1])
        return basis, basis @ np.transpose(products)
