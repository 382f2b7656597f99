"""Run a causal-reasoning study online, fit its models and draw its figures.

Each name is imported from its sub-package on first access, so that `import pennylab` is fast and the server never
loads the numerical libraries. `__init__.pyi` lists the names.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
