"""Typical wrong answers, as edits of each exercise's solution: old text, new text, feedback."""

WRONG = {
    "one_step": [
        ("theta - eta", "theta + eta", "uphill"),
        ("6 *", "3 *", "2 is missing"),
        ("theta + 1", "theta - 1", "bracket"),
        ("return", "", "return missing"),
    ],
    "mse_gradient": [
        ("2 / len(y)", "1 / len(y)", "square's 2"),
        ("2 / len(y)", "2", "a sum where"),
        ("X @ theta - y", "y - X @ theta", "opposite sign"),
        ("X.T", "X", "raised ValueError"),
    ],
    "line_step": [("np.mean(r * x)", "np.mean((r - eta * 2 * r.mean()) * x)", "sees the new b")],
    "predict": [("b, w1, w2", "w2, w1, b", "powers rise"), ("b + ", "", "bias is missing")],
    "any_size_step": [
        ("2 / len(y)", "2 / 100", "a sum, not a mean"),
        ("2 / len", "1 / len", "2 is missing"),
    ],
    "any_shape_loss": [(".ravel()", "", "broadcast"), ("np.mean", "np.sum", "Take their mean")],
    "eta_limit": [("[-1]", "[0]", "gentlest"), ("2 / len(X)", "1 / len(X)", "2 is missing")],
    "standardise": [("axis=0", "", "axis=0"), (".std", ".var", "variance")],
    "mended_momentum": [
        ("beta * velocity", "0", "forgotten"),
        ("theta + velocity", "theta - velocity", "uphill"),
        ("yield", "return", "yield"),
    ],
    "mended_numerical": [(", dtype=float", "", "whole numbers")],
    "ridge_gradient": [
        (" * 2 /", " /", "still missing"),
        ("0.2", "0.1", "penalty's 2"),
        ("* theta\n", "* abs(theta)\n", "wrong in part"),
    ],
    "decay_gradient": [("-t *", "t *", "opposite sign"), ("np.mean", "np.sum", "a sum where")],
    "loss_calls": [(" + 2", "", "stopping rule"), ("2 * p", "p", "twice for each")],
    "slope_along": [("(2 * epsilon)", "epsilon", "2 * epsilon apart")],
    "original_units": [(" - weights @ means", "", "make up for the means")],
    "batch_gradient": [("len(rows)", "len(y)", "all the data"), (" / len(rows)", "", "a sum")],
    "robust_gradient": [("X_wild.T", "2 * X_wild.T", "2 times"), ("np.tanh", "np.sinh", "differs")],
}
