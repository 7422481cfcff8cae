"""The three theorems of Yang and Xu (NeurIPS 2020): each bound, and a simulation of what it bounds."""

from ltlearn.theory.plots import plot_theorems
from ltlearn.theory.self_supervision import VarianceMixture
from ltlearn.theory.unlabeled import PseudoLabeledMixture

__all__ = ["PseudoLabeledMixture", "VarianceMixture", "plot_theorems"]
