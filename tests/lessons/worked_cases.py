"""The stages that each hint's table shows, from the arguments of its check's first call."""

import numpy as np


def one_step(theta, eta):
    slope = 6 * theta + 6
    return [theta + 1, slope, eta * slope, theta - eta * slope]


def mse_gradient(theta, X, y):
    r = X @ theta - y
    return [X @ theta, r, r @ X, len(y), 2 * np.mean(r[:, None] * X, axis=0)]


def line_step(b, w, x, y, eta):
    r = b + w * x - y
    slopes = 2 * np.array([r.mean(), r @ x / len(x)])
    return [r, slopes[0], r * x, slopes[1], [b, w] - eta * slopes]


def descend(gradient, theta, eta, n_iters):
    stages = []
    for _ in range(n_iters):
        stages += [gradient(theta), theta := theta - eta * gradient(theta)]
    return stages


def predict(theta, new_x):
    return [theta[1] * new_x, new_x**2, theta[2] * new_x**2, np.polyval(theta[::-1], new_x)]


def any_size_step(theta, X, y):
    r = X @ theta - y
    mean = r @ X / len(y)
    step = np.array([1e-3, 1e-6, 1e-6]) * 100 * mean
    return [r, r @ X, mean, 100 * mean, step, theta - step]


def any_shape_loss(theta, X, y):
    r = X @ theta - y[:, 0]
    return [X @ theta, y, y[:, 0], r, r**2, r @ r / len(r)]


def eta_limit(X):
    curvatures = np.sort(np.linalg.svd(X)[1] ** 2 * 2 / len(X))
    return [len(X), X.T @ X, 2 * X.T @ X / len(X), curvatures, curvatures[-1], 2 / curvatures[-1]]


def standardise(features):
    means = sum(features) / len(features)
    spreads = np.sqrt(sum((features - means) ** 2) / len(features))
    return [means, spreads, features - means, (features - means) / spreads]


def mended_numerical(loss, theta, epsilon):
    stages, slopes = [], []
    for nudge in epsilon * np.eye(len(theta)):
        ahead, behind = theta + nudge, theta - nudge
        stages += [ahead, behind, [loss(ahead), loss(behind)]]
        slopes.append((loss(ahead) - loss(behind)) / (2 * epsilon))
    return [*stages, slopes]


def ridge_gradient(theta, X, y):
    _, r, sums, _, fit = mse_gradient(theta, X, y)
    return [r, sums, fit, theta / 5, fit + theta / 5]


def decay_gradient(theta, t, amount):
    fade = np.exp(-theta[1] * t)
    r, in_k = theta[0] * fade - amount, -t * theta[0] * fade
    terms = [2 * r * fade, 2 * r * in_k]
    return [theta[0] * fade, r, fade, in_k, *terms, np.mean(terms, axis=1)]


def loss_calls(p, n_iters):
    return [2 * p, 2, 2 * p + 2, 2 * (p + 1) * n_iters]


def slope_along(loss, theta, direction, epsilon):
    ahead, behind = theta + epsilon * direction, theta - epsilon * direction
    rise = loss(ahead) - loss(behind)
    losses = [loss(ahead), loss(behind)]
    return [ahead - theta, ahead, behind, losses, rise, 2 * epsilon, rise / (2 * epsilon)]


def original_units(theta, means, spreads):
    b, *w = theta
    weights = w / spreads
    at_zero = b + w @ ((0 - means) / spreads)
    return [b, w, weights, weights * means, at_zero, [at_zero, *weights]]


def robust_gradient(theta, X, y):
    r = X @ theta - y
    slopes = np.sinh(r) / np.cosh(r)
    return [r, slopes, slopes @ X, slopes @ X / len(y)]


def batch_gradient(theta, X, y, rows):
    _, r, sums, count, gradient = mse_gradient(theta, X[rows], y[rows])
    return [X[rows], y[rows], r, sums, count, gradient]


def mended_momentum(gradient, theta, eta, beta):
    stages, thetas, velocity = [], [], 0
    for _ in range(3):
        velocity = beta * velocity - eta * gradient(theta)
        stages += [gradient(theta), velocity]
        thetas.append(theta := theta + velocity)
    return [*stages, thetas]


def backward(weights, X, y):
    Z1 = X @ weights["W1"] + weights["b1"]
    z2 = np.tanh(Z1) @ weights["w2"] + weights["b2"]
    dz2 = (1 / (1 + np.exp(-z2)) - y) / len(y)
    dF = dz2[:, None] * weights["w2"]
    dZ1 = dF / np.cosh(Z1) ** 2
    return [np.tanh(Z1), dz2, dF, 1 / np.cosh(Z1) ** 2, dZ1, X.T @ dZ1, sum(dZ1)]


def softmax_gradient(W, X, Y):
    chances = np.array([np.exp(z) / np.exp(z).sum() for z in X @ W])
    total = sum(map(np.outer, X, chances - Y))
    return [X @ W, chances, chances - Y, total, total / len(X)]
