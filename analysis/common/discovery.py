"""Finds the implementations of an extension point."""

import pkgutil
from importlib import import_module
from types import ModuleType


def import_submodules(package: str, child: str = "") -> list[ModuleType]:
    """Import each module of `package` or, if `child` is given, the module of that name in each sub-package."""
    entries = pkgutil.iter_modules(import_module(package).__path__, f"{package}.")
    if child:
        return [import_module(f"{entry.name}.{child}") for entry in entries if entry.ispkg]
    return [import_module(entry.name) for entry in entries]
