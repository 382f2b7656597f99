"""Compiles the kernels of a default fit in two processes, which share Numba's cache on disk."""

from collections.abc import Callable
from concurrent.futures import Future

import numpy as np
from numba.core import event

from ...experiment import Network, Query
from ..common.helper_process import submit_job
from ..models.kernels import compute_expected_visits
from ..models.parameterized_network import build_generic_world
from .batches import Advance
from .initial_points import build_grid, find_local_minima
from .local_optimizer import minimize_locally
from .losses import ObservedData

PROGRESS_LABEL = "Compiling the models, once after an install"


class _CacheMissListener(event.Listener):
    """Starts the helper process's share, and a progress bar, when Numba first misses its cache."""

    def __init__(self, start_progress: Callable[[], Advance]) -> None:
        self.start_progress = start_progress
        self.advance: Advance = lambda _count: None
        self.has_missed = False
        self.job: Future[None] | None = None

    def on_start(self, event: event.Event) -> None:
        if not self.has_missed:
            self.has_missed, self.advance = True, self.start_progress()
            self.job = submit_job(_call_helper_kernels)

    def on_end(self, event: event.Event) -> None:
        pass


def precompile_kernels(progress: Callable[[str, int], Advance]) -> None:
    """Load the kernels from the cache, or else compile them and report to `progress`."""
    steps = (_call_model_kernels, _call_loss_kernel, _call_optimizer_kernel)
    listener = _CacheMissListener(lambda: progress(PROGRESS_LABEL, len(steps) + 1))
    with event.install_listener("numba:compile", listener):
        for step in steps:
            step()
            listener.advance(1)
    if listener.job:
        listener.job.result()
        listener.advance(1)


def _call_model_kernels() -> None:
    network = Network.parse("A->B")
    world = build_generic_world(network)
    world.ask(world.normative, [Query.parse("B=1|A=1", network)])


def _create_observed_data() -> ObservedData:
    return ObservedData(np.ones((2, 2)), np.ones((2, 2)), np.zeros(2))


def _call_grid_kernels() -> None:
    observed, (points, neighbours) = _create_observed_data(), build_grid(1, 2)
    grid = observed.prepare_grid(np.ones((2, len(points))))
    find_local_minima(observed.compute_grid_losses(grid, slice(None)), neighbours, 1)


def _call_loss_kernel() -> None:
    _create_observed_data().evaluate_loss(np.ones((2, 2, 2)), np.arange(2), np.ones((1, 2)))


def _call_optimizer_kernel() -> None:
    minimize_locally(lambda *_: (np.ones(1), np.ones((1, 1)), np.ones((1, 1, 1))), np.ones((1, 1)), 1, 1.0)


def _call_helper_kernels() -> None:
    """This share is the smaller one, because the helper process must first import this module."""
    _call_grid_kernels()
    compute_expected_visits(np.full((2, 2), 0.5), 0, 1, np.ones(2), np.ones(2), False)
