"""Imbalanced tables. The classifiers follow scikit-learn's interface; nothing here imports torch."""

import lazy_loader

# The names are in __init__.pyi. Each loads when first used, which spares prediction scikit-learn and LightGBM.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
