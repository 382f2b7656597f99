"""The step kinds. Each sub-package has one subclass of `Step`, its template, and any script, style and wording."""

import operator
from collections.abc import Iterator
from functools import reduce
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, get_args

from .base import Step


def _discover_steps() -> Iterator[type[Step]]:
    for package in iter_modules(__path__, f"{__name__}."):
        for member in vars(import_module(package.name)).values() if package.ispkg else ():
            if isinstance(member, type) and issubclass(member, Step) and member.__module__ == package.name:
                yield member


KINDS: dict[str, type[Step]] = {get_args(step.model_fields["kind"].annotation)[0]: step for step in _discover_steps()}

if TYPE_CHECKING:
    AnyStep = Any
else:
    AnyStep = reduce(operator.or_, KINDS.values())
