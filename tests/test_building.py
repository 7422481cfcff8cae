"""Building users' own classes from config nodes."""

from typing import TYPE_CHECKING

from ltlearn.building import build

if TYPE_CHECKING:
    from collections.abc import Sequence


class Mine:
    def __init__(self, class_counts: Sequence[int]):
        self.class_counts = class_counts


def test_an_annotation_may_name_what_only_a_type_checker_imports():
    assert build("loss", {"_target_": Mine}, {"class_counts": [9, 1], "num_classes": 2}).class_counts == [9, 1]
