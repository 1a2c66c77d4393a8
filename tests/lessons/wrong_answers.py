"""Typical wrong answers, as edits of each exercise's solution: old text, new text, feedback."""

ROUNDED = "round(2 / np.linalg.eigvalsh(2 / len(X) * X.T @ X)[-1], 4)"
NEVER_RESTORES = """
    theta, slopes = np.array(theta, dtype=float), []
    for j in range(len(theta)):
        theta[j] += epsilon
        ahead = loss(theta)
        theta[j] -= 2 * epsilon
        slopes.append((ahead - loss(theta)) / (2 * epsilon))
    return slopes
"""
RESTORES = NEVER_RESTORES.replace("    return", "        theta[j] += epsilon\n    return")

# Right answers in another style: old text, new text.
ALSO_RIGHT = {
    "mended_numerical": [("    return", f"{RESTORES}\n    return")],
    "mended_momentum": [("velocity = 0", "velocity = np.zeros(len(theta))")],
    "any_shape_loss": [("X @ theta - y.ravel()", "(X @ theta)[:, None] - y.reshape(-1, 1)")],
}

WRONG = {
    "one_step": [
        ("theta - eta", "theta + eta", "uphill"),
        ("6 *", "3 *", "2 is missing"),
        ("theta + 1", "theta - 1", "bracket"),
        ("6 * (theta + 1)", "(6 * theta + 1)", "whole bracket"),
        ("6 *", "9 *", "change to theta is 1.5 times"),
        ("return", "", "return missing"),
    ],
    "mse_gradient": [
        ("2 / len(y)", "1 / len(y)", "square's 2"),
        ("2 / len(y)", "2", "a sum where"),
        ("X @ theta - y", "y - X @ theta", "sign is opposite"),
        ("X.T", "X", "raised ValueError"),
    ],
    "line_step": [("np.mean(r * x)", "np.mean((r - eta * 2 * r.mean()) * x)", "sees the new b")],
    "descend": [
        ("theta - eta", "theta + eta", "uphill"),
        ("theta = theta -", "theta -=", "in place"),
        ("range(n_iters)", "range(1, n_iters)", "after 3 steps"),
    ],
    "predict": [
        ("b, w1, w2", "w2, w1, b", "powers rise"),
        ("b + ", "", "bias is missing"),
        ("w2 * new_x", "w2 * x", "raised ValueError"),
        ("* new_x", "* x", "lesson's x"),
    ],
    "any_size_step": [
        ("2 / len(y)", "2 / 100", "a sum, not a mean"),
        ("2 / len", "1 / len", "2 is missing"),
        ("2 / len", "4 / len", "twice as long"),
        ("5e-5, 5e-5", "1e-6, 1e-6", "weights' must grow too"),
    ],
    "any_shape_loss": [(".ravel()", "", "broadcast"), ("np.mean", "np.sum", "Take their mean")],
    "eta_limit": [
        ("[-1]", "[0]", "gentlest"),
        ("2 / len(X)", "1 / len(X)", "2 is missing"),
        ("len(X)", "len(y)", "The 8 belongs to the example"),
        ("2 / np.linalg.eigvalsh(2 / len(X) * X.T @ X)[-1]", ROUNDED, "rounded"),
    ],
    "standardise": [("axis=0", "", "axis=0"), (".std", ".var", "variance")],
    "mended_numerical": [
        (", dtype=float", "", "whole numbers"),
        (", epsilon)", ")", "pass it on"),
        ("    return", f"{NEVER_RESTORES}\n    return", "Put it back"),
    ],
    "ridge_gradient": [
        (" * 2 /", " /", "still missing"),
        ("0.2", "0.1", "penalty's 2"),
        (" / len(y)", "", "needs the / n"),
        ("+ 0.2", "- 0.2", "added too"),
        ("* theta\n", "* abs(theta)\n", "sign and all"),
        ("0.2 * theta", "0.2 * theta**2", "right: ["),
    ],
    "decay_gradient": [("-t *", "t *", "opposite sign"), ("np.mean", "np.sum", "a sum where")],
    "loss_calls": [(" + 2", "", "stopping rule"), ("2 * p", "p", "twice for each")],
    "slope_along": [
        ("(2 * epsilon)", "epsilon", "2 * epsilon apart"),
        ("    nudge =", "    epsilon /= 2\n    nudge =", "half the nudge"),
        ("    nudge =", "    epsilon = 1\n    nudge =", "ignores epsilon"),
        ("    nudge =", "    epsilon = 1e-6\n    nudge =", "epsilon that is given"),
    ],
    "original_units": [
        (" - weights @ means", "", "make up for the means"),
        ("weights @ means", "weights @ (means / spreads)", "spreads twice"),
        ("np.append", "", "Join them into one array"),
    ],
    "robust_gradient": [("X.T", "2 * X.T", "no 2"), ("np.tanh", "np.sinh", "cosh alone")],
    "batch_gradient": [("len(rows)", "len(y)", "all the data"), (" / len(rows)", "", "a sum")],
    "mended_momentum": [
        ("beta * velocity", "0", "forgotten"),
        ("theta + velocity", "theta - velocity", "uphill"),
        ("yield", "return", "yield"),
        ("        yield", "    yield", "never hands out"),
    ],
    "backward": [
        ("F**2", "F", "has a square"),
        ("dZ1.sum", "dZ1.mean", "db1 is a sum"),
        ("X.T @ dZ1", "dZ1.T @ X", "transposed"),
        ("axis=0", "axis=0, keepdims=True", "Leave out keepdims"),
        ("X.T @ dZ1", "F.T @ dZ1", "input is X"),
        ("dZ1 = dF", "dZ1 = -dF", "opposite sign"),
    ],
    "softmax_gradient": [
        ("softmax(X @ W)", "X @ W", "raw scores"),
        ("softmax(X @ W)", "sigmoid(X @ W)", "sigmoid for each class"),
        ("len(Y)", "Y.size", "classes too"),
        ("X.T @ (softmax(X @ W) - Y)", "(softmax(X @ W) - Y).T @ X", "transposed"),
    ],
}
