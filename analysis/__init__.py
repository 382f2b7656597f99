"""Tidy tables in, results out: models, fitting, statistics, figures and the report.

Each name of `__init__.pyi` is imported on first access, so that a helper process imports only the modules that it uses.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
