"""From a fitted classifier, whose labels are class numbers, to its scorer."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from ltlearn.tabular.scoring.forest import Forest
from ltlearn.tabular.scoring.lightgbm_text import read_booster
from ltlearn.tabular.scoring.scorers import Plain, Scorer, Trees, mean_of

# Types are matched exactly, because a subclass may predict in its own way.
_SINGLE_TREES = (DecisionTreeClassifier, ExtraTreeClassifier)
_FORESTS = (RandomForestClassifier, ExtraTreesClassifier)


def is_tree_model(estimator: Any) -> bool:
    """Such a classifier needs no scaling and can split on category codes. It need not be fitted."""
    if type(estimator) in (AdaBoostClassifier, BaggingClassifier):
        return estimator.estimator is None or type(estimator.estimator) in _SINGLE_TREES
    return type(estimator) in (*_SINGLE_TREES, *_FORESTS, LGBMClassifier)


def to_scorer(estimator: Any, n_classes: int) -> Scorer:
    """The same probabilities as the estimator's own, for dense rows of floats."""
    if hasattr(estimator, "to_scorer"):
        return estimator.to_scorer()
    if is_tree_model(estimator) and len(estimator.classes_) == n_classes:
        return _CONVERTERS[type(estimator)](estimator, n_classes) or Plain(estimator, n_classes)
    if isinstance(estimator, Pipeline) and all(hasattr(step, "fit_resample") for _, step in estimator.steps[:-1]):
        return to_scorer(estimator[-1], n_classes)  # samplers act only in training
    if type(estimator).__module__.startswith("imblearn.") and isinstance(estimator, BaggingClassifier):
        every_column = np.arange(estimator.n_features_in_)
        if all(np.array_equal(columns, every_column) for columns in estimator.estimators_features_):
            return mean_of([to_scorer(member, n_classes) for member in estimator.estimators_])
    return Plain(estimator, n_classes)


def _class_shares(tree: Any, n_classes: int) -> np.ndarray:
    shares = np.zeros((n_classes, tree.tree_.node_count))
    shares[tree.classes_.astype(int)] = tree.tree_.value[:, 0].T
    return shares


def _one_tree(tree: Any, values: np.ndarray) -> Forest:
    nodes, zeros = tree.tree_, np.zeros(tree.tree_.node_count, np.int32)
    return Forest(
        roots=zeros[:1],
        outputs=zeros[:1],
        feature=nodes.feature,
        threshold=nodes.threshold,
        left=nodes.children_left,
        right=nodes.children_right,
        missing_left=nodes.missing_go_to_left,
        set_start=zeros,
        set_size=zeros,
        in_set=zeros[:0],
        values=values[1:] if len(values) == 2 else values,
    )


def _summed(trees: Sequence[Forest], are_logits: bool = False) -> Trees:
    return Trees(Forest.join(trees, [0] * len(trees)), np.ones(1), are_logits, as_float32=True)


def _averaged(trees: Sequence[Any], n_classes: int) -> list[Forest]:
    return [_one_tree(tree, _class_shares(tree, n_classes) / len(trees)) for tree in trees]


def _from_forest(model: Any, n_classes: int) -> Trees:
    return _summed(_averaged(getattr(model, "estimators_", [model]), n_classes))


def _from_bagging(model: Any, n_classes: int) -> Trees:
    pairs = zip(_averaged(model.estimators_, n_classes), model.estimators_features_, strict=True)
    return _summed([replace(tree, feature=columns[tree.feature.clip(0)]) for tree, columns in pairs])


def _from_adaboost(model: Any, n_classes: int) -> Trees:
    """SAMME (Zhu et al. 2009): a tree gives its weight to one class and takes as much from the others."""
    trees = []
    for tree, weight in zip(model.estimators_, model.estimator_weights_ / model.estimator_weights_.sum(), strict=False):
        is_chosen = _class_shares(tree, n_classes).argmax(0) == np.arange(n_classes)[:, None]
        votes = np.where(is_chosen, weight, -weight / (n_classes - 1))
        trees.append(_one_tree(tree, 2 * votes if n_classes == 2 else votes / (n_classes - 1)))
    return _summed(trees, are_logits=True)


def _from_lightgbm(model: Any, n_classes: int) -> Trees | None:
    forest = read_booster(model.booster_.model_to_string())
    if forest is None or model.get_params().get("pred_early_stop"):
        return None
    return Trees(forest, np.ones(1), sums_are_logits=True, as_float32=False)


_CONVERTERS: dict[type, Callable[[Any, int], Trees | None]] = {
    **dict.fromkeys((*_SINGLE_TREES, *_FORESTS), _from_forest),
    BaggingClassifier: _from_bagging,
    AdaBoostClassifier: _from_adaboost,
    LGBMClassifier: _from_lightgbm,
}
