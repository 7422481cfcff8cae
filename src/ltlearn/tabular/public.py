"""The public data sets of Liu et al. (2020), from their publishers' files."""

import logging
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from itertools import chain
from pathlib import Path

from ltlearn.download import DownloadError
from ltlearn.download import download as fetch
from ltlearn.errors import UserError, check_choice, check_flag
from ltlearn.tabular.datasets import column_name
from ltlearn.tabular.reading.cells import Notation
from ltlearn.tabular.reading.files import open_file
from ltlearn.tabular.reading.loading import Roles, load_table
from ltlearn.tabular.table import Table

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    title: str
    pattern: str  # of the table's files, which may also lie in zip archives
    page: str
    url: str | None = None  # None where the publisher asks for a login
    saved_as: str = ""
    sha256: str | None = None


_KDD_PAGE = "https://kdd.ics.uci.edu/databases/kddcup99/kddcup99.html"
SOURCES = {
    "credit_fraud": Source(
        "the credit-card fraud data", "creditcard*.csv*", "https://www.kaggle.com/datasets/mlg-ulb/creditcardfraud"
    ),
    "paysim": Source("PaySim", "p[sa][_y]*.csv*", "https://www.kaggle.com/datasets/ealaxi/paysim1"),
    "record_linkage": Source(
        "Record Linkage",
        "block_*.csv",
        "https://archive.ics.uci.edu/dataset/210",
        "https://archive.ics.uci.edu/ml/machine-learning-databases/00210/donation.zip",
        "donation.zip",
    ),
    # The copies, and their checksums, are those that scikit-learn fetches.
    "kdd_10_percent": Source(
        "the 10% file of KDD Cup 1999",
        "kddcup.data_10_percent*",
        _KDD_PAGE,
        "https://ndownloader.figshare.com/files/5976042",
        "kddcup.data_10_percent.gz",
        "8045aca0d84e70e622d1148d7df782496f6333bf6eb979a1b0837c42a9fd9561",
    ),
    "kdd_full": Source(
        "the full file of KDD Cup 1999",
        "kddcup.data.*",
        _KDD_PAGE,
        "https://ndownloader.figshare.com/files/5976045",
        "kddcup.data.gz",
        "3b6c942aa0356c0ca35b7b595a26c89d343652c9db428893e7494f837b274292",
    ),
}
KDD_ATTACKS = {
    "dos": "back land neptune pod smurf teardrop",
    "prb": "ipsweep nmap portsweep satan",
    "r2l": "ftp_write guess_passwd imap multihop phf spy warezclient warezmaster",
    "u2r": "buffer_overflow loadmodule perl rootkit",
}
KDD_COLUMNS = """
    duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot num_failed_logins logged_in
    num_compromised root_shell su_attempted num_root num_file_creations num_shells num_access_files num_outbound_cmds
    is_host_login is_guest_login count srv_count serror_rate srv_serror_rate rerror_rate srv_rerror_rate same_srv_rate
    diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count dst_host_same_srv_rate dst_host_diff_srv_rate
    dst_host_same_src_port_rate dst_host_srv_diff_host_rate dst_host_serror_rate dst_host_srv_serror_rate
    dst_host_rerror_rate dst_host_srv_rerror_rate label
""".split()  # noqa: SIM905


def credit_fraud(root: str | Path, time_column: str | None = None) -> Table:
    roles = Roles("Class", column_name(time_column), numeric_columns=["Time", "Amount"])
    return _load(SOURCES["credit_fraud"], Path(root), False, roles)


def paysim(root: str | Path, time_column: str | None = None, group_column: str | None = None) -> Table:
    """`isFlaggedFraud` is the output of a rule, so it is no feature."""
    names = (column_name(time_column), column_name(group_column))
    roles = Roles("isFraud", *names, id_columns=["nameOrig", "nameDest"], ignore_columns=["isFlaggedFraud"])
    return _load(SOURCES["paysim"], Path(root), False, roles)


def record_linkage(root: str | Path, download: bool = True) -> Table:
    return _load(SOURCES["record_linkage"], Path(root), download, Roles("is_match", id_columns=["id_1", "id_2"]))


def kdd(root: str | Path, minority: str, full: bool = False, download: bool = True) -> Table:
    """Denial-of-service attacks against one rarer kind."""
    check_choice("dataset.minority", minority, list(KDD_ATTACKS)[1:])
    source = SOURCES["kdd_full" if check_flag("dataset.full", full) else "kdd_10_percent"]
    renames = {f"{attack}.": kind for kind in ("dos", minority) for attack in KDD_ATTACKS[kind].split()}
    roles = Roles("label", categorical_columns=KDD_COLUMNS[1:4], numeric_columns=KDD_COLUMNS[:1] + KDD_COLUMNS[4:-1])
    return _load(source, Path(root), download, roles, KDD_COLUMNS, renames)


def _load(
    source: Source,
    root: Path,
    may_download: bool,
    roles: Roles,
    names: Sequence[str] | None = None,
    renames: Mapping[str, str] | None = None,
) -> Table:
    with _files(source, root, check_flag("dataset.download", may_download)) as files:
        if len(files) > 1 and not source.pattern.startswith("block_"):
            files = files[:1]  # packed and unpacked copies of one table
        log.info("Reading %s from %s", source.title, root / files[0].name if root.is_dir() else root)
        first, *others = (open_file(file, [roles.target], "utf-8", names) for file in files)
        for other in others:
            if other.names != first.names:
                raise UserError(f"{other.origin} has other columns than {first.origin}.")
        whole = replace(first, batches=chain(first.batches, *(other.batches for other in others)))
        return load_table(whole, roles, Notation(), renames)


@contextmanager
def _files(source: Source, root: Path, may_download: bool) -> Iterator[list[Path]]:
    """Archives are unpacked elsewhere, because `root` may be read-only."""
    if root.is_file() and not zipfile.is_zipfile(root):
        yield [root]
        return
    with tempfile.TemporaryDirectory() as scratch:
        files = _find(source, root, Path(scratch))
        if not files and may_download and source.url and not root.is_file():
            try:
                fetch(source.url, root / source.saved_as, source.sha256, "sha256")
            except DownloadError as error:
                raise UserError(f"{error}. Get {source.title} from {source.page} and put it in {root}.") from error
            files = _find(source, root, Path(scratch))
        if not files:
            raise UserError(f"{root} does not hold {source.title}. Get it from {source.page} and put it there.")
        yield files


def _find(source: Source, root: Path, scratch: Path) -> list[Path]:
    present = [root] if root.is_file() else [file for file in [*root.glob("*"), *root.glob("*/*")] if file.is_file()]
    found = {
        file.name: file for file in present if file.suffix != ".zip" and fnmatch(file.name.lower(), source.pattern)
    }
    archives = [file for file in present if file.suffix == ".zip"]
    for archive in archives:  # grows by the archives inside
        try:
            with zipfile.ZipFile(archive) as packed:
                for member in packed.namelist():
                    name = Path(member).name
                    is_archive = name.endswith(".zip") and not name.startswith(".") and not (scratch / name).exists()
                    if is_archive or (fnmatch(name.lower(), source.pattern) and name not in found):
                        with packed.open(member) as inside, (scratch / name).open("wb") as outside:
                            shutil.copyfileobj(inside, outside)
                        archives.append(scratch / name) if is_archive else found.setdefault(name, scratch / name)
        except zipfile.BadZipFile as error:
            raise UserError(f"{archive} is damaged. Delete it and get it again from {source.page}.") from error
    return [found[name] for name in sorted(found)]
