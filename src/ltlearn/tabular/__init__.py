"""Imbalanced tables. The classifiers follow scikit-learn's interface; nothing here imports torch."""

from ltlearn.tabular.estimators.blend import BlendClassifier
from ltlearn.tabular.estimators.cascade import BalanceCascadeClassifier
from ltlearn.tabular.estimators.self_paced import SelfPacedEnsembleClassifier
from ltlearn.tabular.estimators.smote_boost import SMOTEBoostClassifier

__all__ = ["BalanceCascadeClassifier", "BlendClassifier", "SMOTEBoostClassifier", "SelfPacedEnsembleClassifier"]
