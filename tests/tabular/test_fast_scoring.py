"""Fast scoring gives what the member itself predicts."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import get_tags

from ltlearn.tabular import SelfPacedEnsembleClassifier
from ltlearn.tabular.scoring import copies, storage
from ltlearn.tabular.scoring.conversion import to_scorer
from ltlearn.tabular.scoring.copies import distinct_rows
from ltlearn.tabular.scoring.scorers import Plain, Trees, as_probabilities


def lightgbm(**settings):
    return LGBMClassifier(n_estimators=4, min_child_samples=2, min_data_per_group=2, n_jobs=1, verbose=-1, **settings)


MEMBERS = {
    "tree": DecisionTreeClassifier(),
    "forest": RandomForestClassifier(3),
    "extra trees": ExtraTreesClassifier(3),
    "bagging": BaggingClassifier(n_estimators=3, max_features=0.6),
    "adaboost": AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=4),
    "lightgbm": lightgbm(),
    "lightgbm with categories": lightgbm(categorical_column=[0], cat_smooth=1),
}


def table(random, size, missing):
    """Category codes, numbers with many ties, and numbers of very different sizes."""
    scales = 10.0 ** random.integers(-40, 9, size)
    columns = [random.integers(40, size=size), random.integers(-2, 3, size) / 10, *random.normal(size=(2, size))]
    rows = np.column_stack([*columns, scales * random.normal(size=size)])
    rows[random.random(rows.shape) < missing] = np.nan
    return rows


@pytest.mark.parametrize("name", MEMBERS)
@settings(max_examples=15)
@given(
    st.integers(0, 999),
    st.integers(2, 4),
    st.sampled_from([1, 23, 512, 1100]),
    st.sampled_from([0, 0.2]),
    st.sampled_from(["f4", "f8"]),
    st.sampled_from("CF"),
)
def test_it_equals_the_members_own(name, seed, classes, size, missing, dtype, order):
    random, member = np.random.default_rng(seed), MEMBERS[name].set_params(random_state=seed)
    takes_nan = get_tags(member).input_tags.allow_nan
    rows = table(random, 300, missing * takes_nan)
    labels = (np.nan_to_num(rows[:, 0] % 3 + (rows[:, 2] > 0)).astype(int) + (random.random(300) < 0.2)) % classes
    member.fit(rows, labels)
    new = np.vstack([table(random, size, 0.1 * takes_nan), rows[: size - 1]])
    new[::7, 0] = random.choice([-1, -0.5, 40, 1e6], len(new[::7]))  # codes that training never saw
    new, scorer = np.asarray(new, dtype, order=order), to_scorer(member, classes)
    assert isinstance(scorer, Trees)
    assert np.allclose(as_probabilities(scorer.scores(new)), member.predict_proba(new), rtol=0, atol=1e-12)


@pytest.mark.parametrize(("dtype", "order"), [("f4", "F"), ("f8", "C")])
def test_scoring_copies_once_changes_nothing(dtype, order, monkeypatch):
    random = np.random.default_rng(0)
    picks = random.integers(3000, size=60_000)
    rows, labels = np.asarray(table(random, 3000, 0.1)[picks], dtype, order=order), random.random(60_000) < 0.01
    distinct, [place] = distinct_rows(rows, [np.arange(len(rows))])
    assert len(distinct) == len(set(picks)) and np.array_equal(distinct[place], rows, equal_nan=True)

    def fitted():
        return SelfPacedEnsembleClassifier(DecisionTreeClassifier(), 3, random_state=0).fit(rows, labels)

    once = fitted().predict_proba(distinct)
    monkeypatch.setattr(copies, "_FEWEST_ROWS", np.inf)
    assert np.array_equal(fitted().predict_proba(distinct), once)


class Contrary(DecisionTreeClassifier):
    def predict_proba(self, rows, check_input=True):
        return super().predict_proba(rows)[:, ::-1]


@pytest.mark.parametrize(
    "member", [Contrary(), lightgbm(linear_tree=True), lightgbm(zero_as_missing=True), lightgbm(sigmoid=2.0)]
)
def test_any_other_member_takes_the_plain_path(member):
    rows = table(np.random.default_rng(0), 200, 0)[:, :4]
    model = SelfPacedEnsembleClassifier(member, 2, random_state=0).fit(rows, rows[:, 1] + rows[:, 2] > 0.8)
    assert isinstance(to_scorer(model.estimators_[0], 2), Plain)
    assert np.allclose(model.predict_proba(rows), np.mean([each.predict_proba(rows) for each in model.estimators_], 0))


@pytest.mark.parametrize(("field", "value"), [("left", 0), ("right", 10**6), ("feature", -5), ("set_size", 9)])
def test_damaged_trees_never_reach_the_kernel(field, value, tmp_path):
    rows = table(np.random.default_rng(0), 50, 0)
    scorer = to_scorer(DecisionTreeClassifier().fit(rows, rows[:, 2] > 0), 2)
    getattr(scorer.forest, field)[0] = value
    description = json.loads(json.dumps(storage.save(tmp_path, {"scorer": scorer})))
    with pytest.raises(ValueError, match="do not form trees"):
        storage.load(tmp_path, description, ())
