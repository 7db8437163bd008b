"""Heating-value models from a lab's table: `train` fits one, and `load` opens a saved or built-in one."""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported on first use, so commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
