"""Classifiers as students write them, with the slips that they make in the backward pass."""

import numpy as np

CLASSES = 10
ACTIVATIONS = {
    "relu": (lambda A: np.maximum(A, 0), lambda H: H > 0),
    "tanh": (np.tanh, lambda H: 1 - H**2),
}


def images(random, count=60):
    """Return pictures of 8 x 8 pixels, of which some are always blank, and their classes."""
    X = random.integers(0, 17, (count, 64)) * (random.random((count, 64)) < 0.5) / 16
    X[:, ::8] = 0
    return X, random.integers(0, CLASSES, count)


def network(kind, X, labels, units, random):
    """Return the loss, the gradient and a start, for "softmax" or a hidden layer of that kind."""
    Y, inputs = np.eye(CLASSES)[labels], X.shape[1]
    width = units if kind in ACTIVATIONS else inputs
    start = {"V": random.normal(size=(width, CLASSES)) / np.sqrt(width), "c": np.zeros(CLASSES)}
    if kind in ACTIVATIONS:
        start["W"] = random.normal(size=(inputs, units)) / np.sqrt(inputs)
        start["b"] = np.where(np.arange(units) % 4, 0.0, -100)  # a quarter of the units are dead

    def forward(w):
        H = ACTIVATIONS[kind][0](X @ w["W"] + w["b"]) if "W" in w else X
        Z = H @ w["V"] + w["c"]
        return H, Z - np.logaddexp.reduce(Z, axis=1, keepdims=True)

    def gradient(w, slip=None):
        H, log_chances = forward(w)
        dZ = (np.exp(log_chances) - Y) / len(Y)
        slopes = {"V": H.T @ dZ * (1.01 if slip == "percent" else 1)}
        slopes["c"] = dZ.mean(axis=0) if slip == "mean" else dZ.sum(axis=0)
        if "W" in w:
            dA = dZ @ w["V"].T * (1 if slip == "mask" else ACTIVATIONS[kind][1](H))
            slopes |= {"W": X.T @ dA, "b": dA.sum(axis=0)}
        return slopes

    return lambda w: -np.sum(Y * forward(w)[1]) / len(Y), gradient, start
