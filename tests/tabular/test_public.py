"""The public data sets, from small files in their publishers' formats."""

import gzip
import hashlib
import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from helpers import write

import ltlearn
from ltlearn import UserError
from ltlearn.tabular import public

KDD_ROW = "0,tcp,{},SF,{}," + "0," * 36 + "{}.\n"
KDD = "".join(
    KDD_ROW.format(service, size, attack)
    for service, attack, sizes in (
        ("ecr_i", "smurf", [1032] * 50 + [*range(40)]),
        ("http", "normal", range(30)),
        ("ftp", "warezclient", range(100, 110)),
        ("private", "satan", range(12)),
    )
    for size in sizes
).encode()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, inner in files.items():
            archive.writestr(name, inner)
    return content.getvalue()


def test_kdd_keeps_two_kinds_of_attack_and_drops_copies_unless_the_paper_is_followed(tmp_path):
    write(tmp_path / "kdd/kddcup.data_10_percent.gz", gzip.compress(KDD))
    table = public.kdd("kdd", "prb")
    assert table.classes == ["dos", "prb"] and table.class_counts.tolist() == [90, 12] and len(table.columns) == 41

    def rows(*overrides):
        return ltlearn.run("dataset=kdd_dos_vs_r2l", "dataset.root=kdd", "learner=tree", *overrides).metrics

    honest, paper = rows(), rows("evaluation.protocol=paper")
    assert (honest["test/size"], honest["test/seen_in_training"]) == (51, 0) and "selected_on_test/f1" not in honest
    assert (paper["test/size"], paper["test/seen_in_training"]) == (100, 50) and "selected_on_test/f1" in paper


def test_a_download_is_checked_and_kept(site, tmp_path, monkeypatch):
    write(tmp_path / "site/kdd", content := gzip.compress(KDD))
    source = replace(public.SOURCES["kdd_10_percent"], url=f"{site}/kdd")
    monkeypatch.setitem(public.SOURCES, "kdd_10_percent", source)
    with pytest.raises(UserError, match="not the published one"):
        public.kdd("kdd", "r2l")
    assert not list(tmp_path.glob("kdd/*"))
    monkeypatch.setitem(public.SOURCES, "kdd_10_percent", replace(source, sha256=hashlib.sha256(content).hexdigest()))
    assert len(public.kdd("kdd", "r2l")) == len(public.kdd("kdd", "r2l", download=False)) == 100


def test_record_linkage_is_read_from_its_nested_archives(tmp_path):
    header = '"id_1","id_2","cmp_fname_c1","cmp_sex","is_match"\n'
    blocks = {
        f"block_{block}.zip": zipped({f"block_{block}.csv": f"{header}1,{block},0.5,1,TRUE\n2,7,?,0,FALSE\n"})
        for block in (1, 2, 10)
    }
    write(tmp_path / "pairs/donation.zip", zipped(blocks))
    table = public.record_linkage("pairs")
    assert table.classes == ["FALSE", "TRUE"] and table.id_columns == ["id_1", "id_2"]
    assert np.array_equal(table.values, [[0.5, 1], [np.nan, 0]] * 3, equal_nan=True)


def test_credit_fraud_with_its_quotes_in_kaggles_archive(tmp_path):
    rows = '"Time","V1","Amount","Class"\n' + "".join(f'{row},-1.5,9.99,"{row % 2}"\n' for row in range(30))
    write(tmp_path / "fraud/archive.zip", zipped({"creditcard.csv": rows}))
    table = public.credit_fraud("fraud")
    assert [each.name for each in table.columns] == ["Amount", "Time", "V1"] and table.classes == ["0", "1"]


@pytest.mark.parametrize("name", ["credit_fraud", "paysim", "record_linkage", "kdd_dos_vs_prb"])
def test_without_the_data_it_says_where_to_get_it(name):
    with pytest.raises(UserError, match=r"Get .* from https://.* and put it"):
        ltlearn.run(f"dataset={name}")


def test_the_real_kdd_file_has_the_published_counts(real_data):
    table = public.kdd(real_data("kddcup99"), "r2l")
    assert table.class_counts.tolist() == [391_458, 1_126] and table.without_copies().class_counts[0] == 54_572


def test_real_excerpts(real_data):
    assert public.credit_fraud(real_data("format-samples")).class_counts.tolist() == [1_230, 492]
    names = {each.name for each in public.paysim(real_data("format-samples")).columns}
    assert len(names) == 7 and not names & {"nameOrig", "nameDest", "isFlaggedFraud"}
