"""A task replaces its own earlier output, and nothing else."""

from collections.abc import Callable
from pathlib import Path

from ltlearn.errors import UserError


def check_output(output: Path, what: str, is_ours: Callable[[bytes], bool]) -> None:
    """`is_ours` judges an existing file by its first bytes."""
    if not output.exists():
        return
    if not output.is_file():
        raise UserError(f"output={output} is not a file. Name a new file.")
    with output.open("rb") as file:
        start = file.read(512)
    if start and not is_ours(start):
        raise UserError(f"{output} exists and holds no {what}, so it would be lost. Name another output.")
