"""Long-tailed image classification. Every part also works in your own Lightning or PyTorch code."""

import lazy_loader

# The names are in __init__.pyi. Each loads when first used, which spares prediction Lightning.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
