"""The plot style of every figure, and shared helpers for axes. Matplotlib is slow to import, so it loads on use."""

from __future__ import annotations

import pickle
import warnings
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PLOT_STYLE: Any = {
    "font.size": 11,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # a $ in a user's label is literal
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.fonttype": "none",  # text stays editable, and the browser renders any alphabet
    "svg.hashsalt": "pennylab",
}
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    ".png": {"dpi": 200, "pil_kwargs": {"compress_level": 2}},
    ".pdf": {"metadata": {"CreationDate": None}},
    ".svg": {"metadata": {"Date": None}},
}
_style_lock = RLock()  # rcParams are global to the process
WIDTH_INCHES = 6.4
BLUE, GREY, DARK = "#1f5fbf", "#c8c8c8", "#333333"
MAX_POINTS = 400
LENGTH_TICKS = (np.inf, 16, 8, 4, 2, 1)
# Markers and dashes differ too, so that the lines are distinct in greyscale.
_STYLES: dict[str, dict[str, Any]] = {
    "normative": {"color": BLUE, "marker": "o", "linestyle": "-"},
    "sampler": {"color": "#d62728", "marker": "o", "markerfacecolor": "white", "linestyle": "--"},
    "prototype-mixture": {"color": "#1b7a3d", "marker": "s", "linestyle": ":"},
}
_FALLBACK_STYLES = [
    ("#7b3294", "^", "-."),
    ("#b35c00", "D", (0, (6, 2))),
    ("#007c8a", "v", (0, (3, 1, 1, 1, 1, 1))),
    (DARK, "P", (0, (1, 3))),
]


@contextmanager
def use_plot_style() -> Generator[None]:
    import matplotlib

    with _style_lock, matplotlib.rc_context(PLOT_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


@use_plot_style()
def save_figure(figure: Figure, paths: Iterable[Path]) -> None:
    """Save `figure` in the format of each path's suffix, without a timestamp."""
    # The layout is computed once for all formats.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    for path in paths:
        figure.savefig(path, **_SAVE_OPTIONS[path.suffix])


@use_plot_style()
def save_pickled_figure(pickled: bytes, paths: Iterable[Path]) -> None:
    save_figure(pickle.loads(pickled), paths)


def import_pdf_backend() -> None:
    import_module("matplotlib.backends.backend_pdf")


def get_model_style(name: str, names: Iterable[str]) -> dict[str, Any]:
    if name in _STYLES:
        return _STYLES[name]
    index = [other for other in names if other not in _STYLES].index(name) % len(_FALLBACK_STYLES)
    return dict(zip(("color", "marker", "linestyle"), _FALLBACK_STYLES[index], strict=True))


def get_line_style(name: str, names: Iterable[str]) -> dict[str, Any]:
    return {key: get_model_style(name, names)[key] for key in ("color", "linestyle")}


def create_panels(count: int, columns: int, row_inches: float, **options: Any) -> tuple[Figure, list[Axes]]:
    from .notebook_figure import NotebookFigure

    columns = min(count, columns)
    rows = -(-count // columns)
    figure = NotebookFigure((WIDTH_INCHES, 0.6 + row_inches * rows))
    figure.set_layout_engine("constrained", hspace=0.06, wspace=0.04)
    grid = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for unused_axes in grid[count:]:
        unused_axes.remove()
    return figure, grid[:count]


def add_legend(figure: Figure, first: str = "") -> None:
    """Add one legend above all panels, with the label `first` in front."""
    entries = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    labels = sorted(entries, key=lambda label: label != first)
    in_one_row = sum(len(label) + 7 for label in labels) <= 72
    columns = max(1, len(labels) if in_one_row else min(-(-len(labels) // 2), 68 // (max(map(len, labels)) + 7)))
    figure.legend(
        [entries[label] for label in labels], labels, loc="outside upper center", ncols=columns, frameon=False
    )


def use_count_axis(axes: Axes) -> None:
    axes.locator_params("y", nbins=4, integer=True, steps=[1, 2, 5, 10])


def set_length_ticks(axis: Any, largest_inverse: float, *, crowded: bool = False) -> None:
    """Label an axis of 1/L with chain lengths."""
    lengths = [length for length in LENGTH_TICKS if 1 / length <= max(largest_inverse, 0.5)]
    lengths = [length for length in lengths if length != 16 or not (crowded or largest_inverse > 0.5)]
    axis.set_ticks([1 / length for length in lengths], ["∞", *map(str, lengths[1:])])


def select_evenly(count: int, max_count: int) -> NDArray[np.int64]:
    """Return at most `max_count` evenly spaced indices below `count`, including the first and the last."""
    return np.linspace(0, count - 1, min(count, max_count)).round().astype(np.int64)


def truncate_labels(texts: Sequence[object], width: int) -> list[str]:
    """Make users' text one line of at most `width` characters. The middle is cut, since names differ at the end."""
    lines = ["".join(character if character.isprintable() else " " for character in str(text)) for text in texts]
    end = (width - 1) // 2
    return [line if len(line) <= width else f"{line[: width - 1 - end]}…{line[-end:]}" for line in lines]
