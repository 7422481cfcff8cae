"""From what the user typed to one resolved config."""

from ltlearn.config.composition import Request, Variants, compose, hydra_overrides, sweep_job
from ltlearn.config.folders import SHIPPED
from ltlearn.config.sweeps import place_sweep

__all__ = ["SHIPPED", "Request", "Variants", "compose", "hydra_overrides", "place_sweep", "sweep_job"]
