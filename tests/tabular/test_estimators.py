import doctest
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator
from tables import payments

from ltlearn.tabular import BalanceCascadeClassifier, BlendClassifier, SelfPacedEnsembleClassifier, SMOTEBoostClassifier
from ltlearn.tabular.datasets import checkerboard
from ltlearn.tabular.estimators import self_paced
from ltlearn.tabular.estimators.hardness import bin_quotas, self_paced_draw
from ltlearn.tabular.estimators.spread import Part, Spread

SPE = SelfPacedEnsembleClassifier
SMALL_BLEND = BlendClassifier(boosting_rounds=5, n_trees=3, n_centres=16)
TREE = DecisionTreeClassifier(max_depth=4)
ROWS, LABELS = make_classification(600, 6, n_informative=4, weights=[0.9], flip_y=0, random_state=0)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [SPE(SMALL_BLEND, 2), SPE(TREE, 3), BalanceCascadeClassifier(TREE, 3), SMOTEBoostClassifier(TREE, 3), SMALL_BLEND],
    ids=["spe", "spe of trees", "cascade", "smote_boost", "blend"],
)
def test_the_checks_of_scikit_learn(estimator):
    reason = "Rows are drawn at random, so a weight of 2 and two copies agree only on average, as in a random forest."
    excused = {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}
    results = check_estimator(estimator, expected_failed_checks=excused, on_fail=None)
    assert len(results) > 40
    assert not {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"}


def test_the_example_in_the_docstring():
    assert doctest.testmod(self_paced) == (0, 3)


class Spy(ClassifierMixin, BaseEstimator):
    """A logistic regression that keeps its training rows."""

    def fit(self, rows, labels, sample_weight=None):
        self.rows_, self.labels_, self.weights_ = rows, labels, sample_weight
        self.model_ = LogisticRegression().fit(rows, labels, sample_weight)
        self.classes_ = self.model_.classes_
        return self

    def predict_proba(self, rows):
        return self.model_.predict_proba(rows)


@pytest.mark.parametrize(
    ("hardness", "formula"),
    [("absolute", lambda p: p), ("squared", lambda p: p**2), (lambda right: np.sqrt(1 - right), np.sqrt)],
)
def test_each_draw_follows_algorithm_1(hardness, formula):
    random = np.random.default_rng(0)
    labels = np.repeat([0, 1], [400_000, 200])
    rows = random.normal(2.5 * labels[:, None], size=(len(labels), 1))
    model = SPE(Spy(), 5, k_bins=4, hardness=hardness, bin_range="unit", random_state=0).fit(rows, labels)
    for i, member in enumerate(model.estimators_[1:], 1):

        def hardness_of(values, earlier=model.estimators_[:i]):
            return formula(np.mean([each.predict_proba(values)[:, 1] for each in earlier], 0))

        of_all, drawn = hardness_of(rows[labels == 0]), member.rows_[member.labels_ == 0]
        shares = np.array(
            [1 / (of_all[of_all // 0.25 == k].mean() + math.tan(i * math.pi / (2 * 4))) for k in range(4)]
        )
        counts = np.bincount((hardness_of(drawn) // 0.25).astype(int))
        assert np.abs(counts - 200 * shares / shares.sum()).max() < 1
        assert len(np.unique(drawn)) == 200 and np.array_equal(member.rows_[member.labels_ == 1], rows[labels == 1])
    mean = np.mean([member.predict_proba(rows[:50]) for member in model.estimators_], 0)
    assert np.allclose(model.predict_proba(rows[:50]), mean)


def test_the_papers_form_leaves_the_first_member_out():
    model = SPE(TREE, 3, keep_first=False, random_state=0).fit(ROWS, LABELS)
    alphas = sorted({entry["alpha"] for entry in model.hardness_bins_})
    assert len(model.estimators_) == 3 and alphas[:2] == pytest.approx([3**-0.5, 3**0.5]) and alphas[2] > 1e15


@given(st.lists(st.integers(0, 50), min_size=1, max_size=12), st.floats(0, 1), st.sampled_from([0, 0.1, 3, 1.6e16]))
def test_quotas_add_up_and_fit_their_bins(counts, share, alpha):
    counts, total = np.array(counts), int(share * sum(counts))
    quotas = bin_quotas(counts, np.linspace(0, 1, len(counts)), alpha, total)
    assert quotas.sum() == total and (quotas >= 0).all() and (quotas <= counts).all()


@given(st.lists(st.floats(0, 1), min_size=2, max_size=60), st.integers(1, 300), st.booleans())
def test_a_draw_has_distinct_rows_whatever_the_hardness(hardness, k_bins, unit_range):
    size = len(hardness) // 2
    [drawn], bins = self_paced_draw(
        Spread([np.array(hardness)]), size, k_bins, 0.5, unit_range, False, np.random.default_rng(0)
    )
    assert len(set(drawn)) == size and bins.rows.sum() == len(hardness)
    assert bins.hardness.sum() == pytest.approx(sum(hardness), abs=1e-9)


def test_a_small_bin_repeats_its_rows_to_fill_its_quota():
    hardness = Spread([np.array([0.0] * 100 + [1.0])])
    [drawn], _ = self_paced_draw(hardness, 20, 5, 1.6e16, False, True, np.random.default_rng(0))
    assert (drawn == 100).sum() == 10 and len(set(drawn)) == 11


@given(st.lists(st.integers(0, len(ROWS)), max_size=4), st.booleans(), st.booleans())
def test_rows_in_parts_give_the_model_of_the_whole(cuts, repeat_rows, bootstrap):
    model = SPE(TREE, 3, repeat_rows=repeat_rows, bootstrap=bootstrap, random_state=0)
    pieces = zip(np.split(ROWS, sorted(cuts)), np.split(LABELS, sorted(cuts)), strict=True)
    in_parts = clone(model).fit_parts(Spread(Part.of(*piece, None, 2) for piece in pieces), 2)
    assert np.array_equal(in_parts.predict_proba(ROWS), model.fit(ROWS, LABELS).predict_proba(ROWS))


def test_a_bootstrap_repeats_some_rare_rows_and_lacks_others():
    for member in SPE(Spy(), 3, bootstrap=True, random_state=0).fit(ROWS, LABELS).estimators_:
        rare = member.rows_[member.labels_ == 1]
        assert len(rare) == LABELS.sum() and 0.5 < len(np.unique(rare, axis=0)) / len(rare) < 0.8


def test_it_reaches_the_published_figure_on_the_checkerboard():
    table = checkerboard()
    train, test = (table.take(np.flatnonzero(table.given_parts == part)) for part in (0, 2))
    model = SPE(DecisionTreeClassifier(max_depth=10), random_state=0).fit(train.values, train.labels)
    assert average_precision_score(test.labels, model.predict_proba(test.values)[:, 1]) == pytest.approx(
        0.566, abs=0.03
    )


@pytest.mark.parametrize("method", [SPE, BalanceCascadeClassifier])
def test_every_member_sees_all_classes_equally(method):
    rows, labels = make_classification(500, n_informative=5, n_classes=3, weights=[0.1, 0.7], random_state=0)
    model = method(Spy(), 4, random_state=0).fit(rows, labels)
    assert all((np.bincount(each.labels_) == np.bincount(labels).min()).all() for each in model.estimators_)


def test_the_cascade_ends_with_hard_rows():
    first, *_, last = BalanceCascadeClassifier(Spy(), 4, random_state=0).fit(ROWS, LABELS).estimators_
    random, hard = (first.predict_proba(each.rows_[each.labels_ == 0])[:, 1].mean() for each in (first, last))
    assert hard > random + 0.15


def test_smote_boost_follows_adaboost_m2_on_the_real_rows():
    model = SMOTEBoostClassifier(Spy(), 3, random_state=0).fit(ROWS, LABELS)
    weights = np.full(len(ROWS), 1 / len(ROWS))
    for member, vote in zip(model.estimators_, model.estimator_weights_, strict=True):
        assert member.labels_.sum() == 2 * LABELS.sum() and np.allclose(member.weights_[:600], 600 * weights)
        right = member.predict_proba(ROWS)[np.arange(len(ROWS)), LABELS]
        loss = weights @ (1 - right + (1 - right)) / 2
        assert vote == pytest.approx(math.log((1 - loss) / loss))
        weights *= (loss / (1 - loss)) ** ((1 + right - (1 - right)) / 2)
        weights /= weights.sum()


@pytest.mark.parametrize("names", [("no", "yes"), (False, True), (-1, 7), (1.0, 2.0), ("z", "a")])
def test_labels_of_any_type_come_back(names):
    labels = np.array(names)[LABELS]
    predicted = SPE(TREE, 3, random_state=0).fit(ROWS, labels).predict(ROWS)
    assert predicted.dtype == labels.dtype and np.mean(predicted == labels) > 0.8


@pytest.mark.parametrize("member", [SMALL_BLEND, TREE, LinearSVC(), KNeighborsClassifier()], ids=type)
def test_a_frame_with_text_and_a_new_category(member):
    frame = payments()
    rows = frame[["amount", "shop", "new_card"]].assign(amount=np.log(frame.amount))
    model = SPE(member, 3, random_state=0).fit(rows, frame.fraud)
    assert average_precision_score(frame.fraud == "Yes", model.predict_proba(rows)[:, 1]) > 0.7
    reordered = rows.astype({"shop": pd.CategoricalDtype(sorted(set(rows.shop), reverse=True))})
    assert np.array_equal(model.predict_proba(reordered), model.predict_proba(rows))
    assert np.isfinite(model.predict_proba(rows.assign(shop="Moon"))).all()


def test_as_a_step_in_a_search_and_with_a_pipeline_as_member():
    search = GridSearchCV(make_pipeline(StandardScaler(), SPE(TREE, 2, random_state=0)), cv=2, param_grid={})
    search.set_params(param_grid={"selfpacedensembleclassifier__estimator__max_depth": [1, 4]}, scoring="roc_auc")
    assert search.fit(ROWS, LABELS).best_estimator_[-1].estimators_[0].get_depth() == 4

    frame, columns = payments(), make_column_transformer((OneHotEncoder(), ["shop"]), (StandardScaler(), ["amount"]))
    model = SPE(make_pipeline(columns, LogisticRegression()), 2, random_state=0).fit(frame, frame.fraud)
    assert model.score(frame, frame.fraud) > 0.75


def test_sparse_rows_and_threads_change_nothing():
    rows, many = np.where(ROWS > 0, ROWS, 0), np.tile(np.where(ROWS > 0, ROWS, 0), (120, 1))
    expected = SPE(TREE, 3, random_state=0, n_jobs=1).fit(rows, LABELS).predict_proba(many)
    assert np.array_equal(SPE(TREE, 3, random_state=0, n_jobs=2).fit(rows, LABELS).predict_proba(many), expected)
    from_sparse = SPE(TREE, 3, random_state=0).fit(sparse.csr_matrix(rows), LABELS)
    assert np.allclose(from_sparse.predict_proba(sparse.csr_matrix(rows)), expected[:600])


@pytest.mark.parametrize("member", [TREE, KNeighborsClassifier()], ids=type)
def test_rows_of_no_weight_are_as_if_absent_and_heavy_ones_count_more(member):
    def fit(*data):
        return SPE(member, 3, random_state=0).fit(*data).predict_proba(ROWS)[:, 1]

    assert np.array_equal(fit(ROWS, LABELS, np.arange(600) < 400), fit(ROWS[:400], LABELS[:400], np.ones(400)))
    assert fit(ROWS, LABELS, 1 + 9 * LABELS).mean() > fit(ROWS, LABELS).mean() + 0.05


@pytest.mark.parametrize(
    "settings",
    [{"k_bins": 0}, {"hardness": "hard"}, {"hardness": np.negative}, {"n_estimators": 0}, {"bin_range": 1}],
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        SPE(TREE, **settings).fit(ROWS, LABELS)
