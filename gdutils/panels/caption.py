"""What a descent's panel writes under its plots: the fitted formula, and the run's words."""

from gdutils.run import Run
from gdutils.support.arrays import Array
from gdutils.support.parameters import ArrayForm
from gdutils.support.style import as_html, words_html
from gdutils.support.text import literal

FEW, MOST_LISTED = 4, 12  # parameters. A list of more than a few helps only if they are flat


def numbers_of(run: Run) -> list[list[str]]:
    """Return the run's formula and the exact one, or else its parameters, in unbreakable pieces."""
    problem, form = run.setup.problem, run.setup.form
    if form.size > (MOST_LISTED if isinstance(form, ArrayForm) and len(form.shape) < 2 else FEW):
        return []
    table = run.coefficients()
    if not (problem.model and problem.model.is_linear):
        pairs = zip(run.names, table["theta"], strict=True)
        pieces = [f"{name} = {literal(value).replace('-', '−')}," for name, value in pairs]
        return [[*pieces[:-1], pieces[-1].removesuffix(",")]]
    target = problem.model.target.names[0]
    own = [f"{target} =", *_terms(run, table.get("in original units", table["theta"]))]
    return [own, ["exact:", *_terms(run, table["exact"])]] if "exact" in table else [own]


def _terms(run: Run, theta: Array) -> list[str]:
    names = [""] + run.names[1:] if run.setup.problem.intercept else run.names
    terms = [
        f"{'−' if value < 0 else '+'} {literal(abs(value))} {name}".strip()
        for value, name in zip(theta.tolist(), names, strict=True)
    ]
    return [terms[0].removeprefix("+ ").replace("− ", "−", 1), *terms[1:]]


def for_the_page(run: Run, words: str) -> str:
    """Return the numbers, and under them the words, with the headline standing out."""
    lines = [" ".join(part.replace(" ", "\xa0") for part in parts) for parts in numbers_of(run)]
    numbers = "".join(f"<span>{as_html(line)}</span>" for line in lines)
    many = " gd-many" if run.setup.start.size > FEW else ""
    headline = run.headline if words.startswith(run.headline) else words
    return (
        f'<p class="gd-numbers{many}">{numbers}</p><div class="gd-status {run.status}">'
        f"<b>{as_html(headline)}</b>{words_html(words.removeprefix(headline))}</div>"
    )


def for_a_picture(run: Run, words: str) -> str:
    """Return the same for a picture."""
    return "      ".join(" ".join(pieces) for pieces in numbers_of(run)) + f"\n{words}"
