"""Compile a regression model to dependency-free integer C with a proven error bound."""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported on first use, so commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
