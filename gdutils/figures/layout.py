"""Where things stand on a picture, in pixels from its top left: the plots, and their labels."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from gdutils.figures.drawing import Axis, Label, Plot
from gdutils.figures.theme import TYPE_SIZE, shortened, tick, width_of

WIDTH = 900  # of a picture that has all the room it wants
NARROW = 560  # under this width, plots stand above each other
MAIN_SHARE, MAIN_ASPECT = 0.61, 1.45  # the large plot's share of the width, and its shape
STACKED_ASPECT = 1.1  # above its companions it is taller, unless it is a map with equal scales
SMALL_HEIGHT = 95  # of a companion under the large plot
LEFT, ABOVE, BELOW = 42, 26, 36  # room for the ticks, the title and the name of the x axis
TICK_ROOM = 60, 38  # for each tick, across and upwards
LINE, GAP = TYPE_SIZE + 1, 7  # a label's height, and its distance from its point
# Where a label may stand, best first: on which side of its point, and how many lines lower.
PLACES: dict[str, list[tuple[int, int]]] = {
    "right": [(1, 0), (1, -1), (1, 1), (-1, -1), (-1, 1)],
    "above": [(1, -1), (-1, -1), (1, 1), (-1, 1)],
    "below": [(1, 1), (-1, 1), (1, -1), (-1, -1)],
}
FURTHER = [(side, way * lines) for lines in range(2, 7) for side in (1, -1) for way in (1, -1)]


class Box(NamedTuple):
    """A plot's area, inside its axes."""

    left: float
    top: float
    width: float
    height: float

    def place(self, plot: Plot, x: Any, y: Any) -> tuple[Any, Any]:
        """Return where points of a plot lie on the picture."""
        across, up = plot.x.share(x), plot.y.share(y)
        return self.left + across * self.width, self.top + (1 - up) * self.height


class Words(NamedTuple):
    """A label that has its place. `side` is 1 if it starts at x, and -1 if it ends there."""

    x: float
    y: float
    side: int
    text: str
    colour: str


def cells(count: int, width: float, keeps_shape: bool = True) -> list[Box]:
    """Share a width out among some plots. Each cell still includes the room on its right."""
    if width < NARROW:
        height = (width - LEFT - Plot.margin) / (MAIN_ASPECT if keeps_shape else STACKED_ASPECT)
        tops = [height + j * SMALL_HEIGHT + (j + 1) * (ABOVE + BELOW) for j in range(count - 1)]
        smaller = [Box(LEFT, ABOVE + top, width - LEFT, SMALL_HEIGHT) for top in tops]
        return [Box(LEFT, ABOVE, width - LEFT, height), *smaller]
    edge = MAIN_SHARE * width
    height = (edge - LEFT - Plot.margin) / MAIN_ASPECT
    row = (ABOVE + height + BELOW) / max(count - 1, 1)
    smaller = [
        Box(edge + LEFT, ABOVE + j * row, width - edge - LEFT, row - ABOVE - BELOW)
        for j in range(count - 1)
    ]
    return [Box(LEFT, ABOVE, (edge if smaller else width) - LEFT, height), *smaller]


def area(plot: Plot, cell: Box) -> Box:
    """Return a plot's area within its cell, less any room that long ticks need."""
    longest = max((width_of(tick(value)) for value in ticks(plot.y, cell, 1)), default=0)
    extra = max(longest + GAP - LEFT, 0)
    return cell._replace(left=cell.left + extra, width=cell.width - extra - plot.margin)


def ticks(axis: Axis, box: Box, upwards: int) -> list[float]:
    """Return as many ticks as an axis has room for."""
    most = max(int(box[2 + upwards] / TICK_ROOM[upwards]), 4)
    longest = max((width_of(tick(value)) for value in axis.ticks(most)), default=0)
    return axis.ticks(most if upwards else max(min(most, int(box.width / (longest + GAP))), 2))


def axis_names(plot: Plot, box: Box) -> list[Words]:
    """Name the x axis under its end, and the y axis beside the title."""
    after_title = 1.2 * width_of(plot.title) + GAP
    x_name = shortened(plot.x.name, box.width - LINE)
    y_name = shortened(plot.y.name, box.width - after_title)
    return [
        Words(box.left + box.width, box.top + box.height + BELOW - GAP, -1, f"{x_name} →", "grey"),
        Words(box.left + after_title, box.top - LINE, 1, y_name and f"↑ {y_name}", "grey"),
    ]


def placed(plot: Plot, box: Box) -> Iterator[Words]:
    """Give each label a place beside its point, clear of the star and of other labels."""
    parts = chain(*reversed(plot.drawings.values()), plot.backdrop)
    stars = [box.place(plot, star.x[0], star.y[0]) for star in plot.stars]
    taken = [(x - GAP / 2, x + GAP / 2, y) for x, y in stars]
    right, bottom = box.left + box.width, box.top + box.height
    for label in (part for part in parts if isinstance(part, Label) and part.text):
        x, y = box.place(plot, label.x, label.y)
        x, y = max(box.left, min(right, x)), max(box.top, min(bottom, y))
        text = shortened(label.text, box.width + plot.margin)
        width = width_of(text)
        for side, lines in (*PLACES[label.side], *FURTHER):
            start, level = x + GAP if side > 0 else x - GAP - width, y + lines * LINE
            if width > box.width / 2:  # too long for either side, so it slides along
                start = max(box.left, min(right + plot.margin - width, start))
            fits = box.left <= start <= right + plot.margin - width and box.top <= level <= bottom
            if fits and _is_free(start, start + width, level, taken):
                taken.append((start, start + width, level))
                yield Words(start if side > 0 else start + width, level, side, text, label.colour)
                break


def _is_free(start: float, end: float, level: float, taken: Sequence[Sequence[float]]) -> bool:
    return all(
        end < left or right < start or abs(level - y) > TYPE_SIZE for left, right, y in taken
    )
