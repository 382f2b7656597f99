"""The Numba options of every kernel.

Numba invalidates a cached kernel only when its own file changes, so kernels must not call kernels in other files.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]  # of float64
Ints = NDArray[np.int64]
Function = TypeVar("Function", bound=Callable[..., Any])
# Reassociation is disabled, so a participant's result is independent of the others in the batch.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


def compile_kernel(function: Function) -> Function:
    return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)  # pyright: ignore[reportReturnType]


def compile_subroutine(function: Function) -> Function:
    """For a function that only kernels call. It has no Python entry point, which shortens compilation."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)  # pyright: ignore[reportCallIssue, reportReturnType]
