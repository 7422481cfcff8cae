"""Mistakes that the user can mend, and the argument checks that find them."""

import math
from collections.abc import Collection, Sequence
from numbers import Integral, Real
from typing import Any


class UserError(ValueError):
    """Its message names the cause and the remedy. The command line prints it without a traceback."""


def first_of(texts: Sequence[str], most: int) -> str:
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def check_number(name: str, value: Any, at_least: float = 0, at_most: float = math.inf) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not (is_number and at_least <= value <= at_most):
        limits = f"of at least {at_least}" if at_most == math.inf else f"from {at_least} to {at_most}"
        raise UserError(f"{name} must be a number {limits}, not {value!r}.")
    return float(value)


def check_integer(name: str, value: Any, at_least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < at_least:
        raise UserError(f"{name} must be a whole number of at least {at_least}, not {value!r}.")
    return int(value)


def check_flag(name: str, value: Any) -> bool:
    # Hydra reads `no` and `off` as text, which would count as true.
    if not isinstance(value, bool):
        raise UserError(f"{name} must be true or false, not {value!r}.")
    return value


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise UserError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value
