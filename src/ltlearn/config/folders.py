"""Where configs come from: the shipped tree, and the user's folder that adds to it."""

from pathlib import Path

from ltlearn.errors import UserError

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the tree inside the package; a checkout keeps it at its root.
SHIPPED = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


def checked_user_folder(config_dir: str | Path) -> Path:
    """Refuse the files that Hydra would silently ignore or misplace."""
    folder = Path(config_dir).expanduser().resolve()
    if not folder.is_dir():
        raise UserError(f"The config folder {config_dir} does not exist.")
    for file in sorted(folder.glob("*/*.yaml")) if folder != SHIPPED else ():
        name = file.relative_to(folder)
        if (SHIPPED / name).exists():
            raise UserError(f"{file} would be hidden by the shipped {name}. Give it another name.")
        if file.parent.name == "experiment" and b"@package _global_" not in file.read_bytes():
            raise UserError(f"{file} must start with the line `# @package _global_`.")
    return folder


def options(group: str, user_folder: Path | None = None) -> list[str]:
    """The names that `group=` takes; none if there is no such group."""
    folders = [SHIPPED, user_folder] if user_folder else [SHIPPED]
    return sorted({file.stem for folder in folders for file in (folder / group).glob("*.yaml")})
