"""The class sizes, as a few lines of text."""

from collections import Counter
from collections.abc import Sequence

from rich.cells import set_cell_size

from ltlearn.evaluation.classification import shot_group

_ENDS, _BAR, _NAME = 6, 30, 28


def describe_distribution(class_names: Sequence[str], counts: Sequence[int]) -> str:
    """Largest first. Of many classes, only both ends."""
    ranked = sorted(zip(class_names, counts, strict=True), key=lambda pair: -pair[1])
    largest, smallest = ranked[0][1], ranked[-1][1]
    width = min(_NAME, 2 * max(map(len, class_names)))
    digits = len(f"{largest:,}")
    lines = [
        f"  {set_cell_size(repr(name)[1:-1], width)} {count:>{digits},} {'#' * -(-_BAR * count // largest)}"
        for name, count in ranked
    ]
    if len(lines) > 2 * _ENDS + 1:
        lines[_ENDS:-_ENDS] = [f"  ... {len(lines) - 2 * _ENDS:,} more classes"]
    groups = Counter(map(shot_group, counts))
    heading = (
        f"Training images per class (imbalance ratio {largest / smallest:,.4g}; {groups['many']:,} many-shot, "
        f"{groups['medium']:,} medium-shot and {groups['few']:,} few-shot classes):"
    )
    return "\n".join([heading, *lines])
