"""The tables, averages and figures of Icard & Goodman (2015), recomputed beside the printed ones."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ...experiment import Network, Query
from ..common.jit import Floats
from ..common.output_files import IMAGE_FORMATS, OutputLayout
from ..common.plotting import save_figure
from ..models import BoundModel, Normative
from ..models.bound_model import list_indexed_parameter_names
from . import published_values
from .hmm import frame_hmm
from .losses import Loss, build_belief

LEAK = 0.05
PRIORS, WEIGHTS = np.arange(1, 10) / 10, np.arange(1, 100) / 100
EIGENVALUES = PRIORS
GLOVES = Network.parse("C->B, C->D, A->D")  # Figure 4
ELEMENTAL = Network.parse("C->B, A->B")  # Figure 5, where A is always present
PLUS_OR_MINUS_ONE = 2  # such utilities double each difference
KL, SAMPLE, MAXIMISE = Loss("kl"), Loss("sample"), Loss("maximise")
FIGURES = ("figure1", "figure2", "figure3")
Beliefs = tuple[Floats, Floats]  # the full model's and the submodel's


@dataclass(frozen=True)
class Reproduction:
    tables: dict[str, pd.DataFrame]  # table1 to table3, averages, and the numbers behind figure1 to figure3

    def write(self, out: str | os.PathLike[str]) -> list[Path]:
        """Writes each table as CSV, and each figure as PNG, PDF and SVG."""
        from .figures import draw_hmm_figure  # Matplotlib is slow to import.

        images = [f"{name}.{kind}" for name in FIGURES for kind in IMAGE_FORMATS]
        names = [*(f"{name}.csv" for name in self.tables), *images]
        directory = OutputLayout(names[0], ",".join(published_values.GLOVES_SETTINGS), names[1:]).prepare_directory(out)
        paths = [directory / name for name in names]
        for path, table in zip(paths, self.tables.values(), strict=False):
            table.to_csv(path, index=False, float_format="%.6g")
        for name in FIGURES:
            save_figure(
                draw_hmm_figure(self.tables[name]),
                [path for path in paths if path.stem == name and path.name in images],
            )
        return paths


def frame_paper() -> Reproduction:
    """Recompute the tables and figures of Icard & Goodman (2015).

    Returns
    -------
    Reproduction
        In its `tables`, the columns named `ours` are the coherent model's, and `as_paper` follows the conventions
        that the paper's numbers imply.
    """
    settings = pd.DataFrame(
        published_values.TABLES_1_AND_2, columns=[*published_values.GLOVES_SETTINGS, "kl", "utility"]
    )
    kl, utility = settings.pop("kl"), settings.pop("utility")
    beliefs = _compute_gloves_beliefs(*settings.to_numpy().T)
    figures, threshold = _build_hmm_tables()
    averages = [
        *_iter_gloves_averages(),
        *_iter_elemental_averages(),
        ("HMM: price above which 1 node is best", threshold, None),
    ]
    tables = {
        "table1": settings.assign(printed=kl, ours=KL(*beliefs)),
        "table2": settings.assign(printed=utility, ours=SAMPLE(*beliefs)),
        "table3": _build_table3(),
        "averages": pd.DataFrame(
            [(name, published_values.IN_THE_TEXT[name], *values) for name, *values in averages],
            columns=["quantity", "printed", "ours", "as_paper"],
        ),
    }
    return Reproduction(tables | figures)


def _compute_belief(network: Network, query: str, values: Mapping[str, Floats | float]) -> Floats:
    """The exact answer at every setting, in the shape to which the values broadcast."""
    arrays = np.broadcast_arrays(*values.values())
    model = BoundModel(Normative(), network, values.keys() & list_indexed_parameter_names(network))
    flat = {name: array.ravel() for name, array in zip(values, arrays, strict=True)}
    return build_belief(model.predict_answers(flat, [Query.parse(query, network)]).reshape(arrays[0].shape))


def _compute_gloves_beliefs(
    prior_c: Floats, prior_a: Floats, theta1: Floats, theta2: Floats, theta3: Floats
) -> Beliefs:
    """P(B | D = 1) with A and without. Marginalizing over C avoids a joint on the five-dimensional grid."""
    causes, effect = GLOVES.select_subnetwork("ACD", GLOVES.links), GLOVES.select_subnetwork("BC", GLOVES.links)
    shared = {"background": LEAK, "base_rate[C]": prior_c, "strength[C->D]": theta2}
    full = _compute_belief(causes, "C|D=1", shared | {"base_rate[A]": prior_a, "strength[A->D]": theta3})
    without = _compute_belief(causes.select_subnetwork("CD", causes.links), "C|D=1", shared)
    onward = {"background": LEAK, "base_rate": 0.5, "strength": theta1}
    absent, present = (_compute_belief(effect, f"B|C={value}", onward) for value in (0, 1))
    return full[0] * absent + full[1] * present, without[0] * absent + without[1] * present


def _iter_gloves_averages() -> Iterator[tuple[str, float, None]]:
    full, without = _compute_gloves_beliefs(*np.array(published_values.TABLES_1_AND_2[:1]).T[:5])
    yield "Table 1, row 1: P(B|D=1)", full[1].item(), None
    yield "Table 1, row 1: P(B|D=1) without A", without[1].item(), None
    means = {}
    for prior_c in PRIORS:
        for prior_a in PRIORS:
            beliefs = _compute_gloves_beliefs(prior_c, prior_a, *np.ix_(WEIGHTS, WEIGHTS, WEIGHTS))
            means[prior_c, prior_a] = KL(*beliefs).mean(), SAMPLE(*beliefs).mean()
    kl, utility = np.mean(list(means.values()), axis=0)
    yield "Figure 4: mean KL", kl, None
    yield "Figure 4: mean KL, both priors .5", means[0.5, 0.5][0], None
    yield "Figure 4: mean utility lost, one sample", utility, None


def _compute_elemental_beliefs(query: str, leak: float, prior: Floats, theta1: Floats, theta2: Floats) -> Beliefs:
    shared = {"background": leak, "base_rate[C]": prior, "strength[C->B]": theta1}
    full = _compute_belief(ELEMENTAL, query, shared | {"base_rate[A]": 1, "strength[A->B]": theta2})
    return full, _compute_belief(ELEMENTAL.select_subnetwork("CB", ELEMENTAL.links), query, shared)


def _compute_both_conventions(direction: str, leak: float, *settings: Floats) -> tuple[Beliefs, Beliefs]:
    """The coherent beliefs, and the paper's: its full model has no leak, and its submodel diagnoses 1 - leak."""
    query = {"prediction": "B|C=1", "diagnosis": "C|B=1"}[direction]
    full, without = _compute_elemental_beliefs(query, 0, *settings)
    if direction == "diagnosis":
        without = build_belief(np.full(without.shape[1:], 1 - leak))
    return _compute_elemental_beliefs(query, leak, *settings), (full, without)


def _build_table3() -> pd.DataFrame:
    table = pd.DataFrame(
        published_values.TABLE_3, columns=[*published_values.ELEMENTAL_SETTINGS, "prediction", "diagnosis"]
    )
    settings = table[published_values.ELEMENTAL_SETTINGS].to_numpy().T
    parts = []
    for direction in ("prediction", "diagnosis"):
        coherent, as_paper = (
            PLUS_OR_MINUS_ONE * SAMPLE(*pair) for pair in _compute_both_conventions(direction, LEAK, *settings)
        )
        part = table[published_values.ELEMENTAL_SETTINGS].assign(direction=direction, printed=table[direction])
        parts.append(part.assign(ours=coherent, as_paper=as_paper))
    return pd.concat(parts, ignore_index=True)


def _iter_elemental_averages() -> Iterator[tuple[str, float, float]]:
    grid = np.ix_(WEIGHTS, WEIGHTS, WEIGHTS)
    for direction in ("prediction", "diagnosis"):
        for leak in (LEAK, 0.01):
            pairs = _compute_both_conventions(direction, leak, *grid)
            coherent, as_paper = (KL(*pair).mean() for pair in pairs)
            yield f"Figure 5: mean KL, {direction}, leak {leak}", coherent, as_paper
            if leak != LEAK:
                continue
            for name, rule in {"one sample": SAMPLE, "maximising": MAXIMISE}.items():
                coherent, as_paper = (PLUS_OR_MINUS_ONE * rule(*pair).mean() for pair in pairs)
                yield f"Figure 5: mean utility lost, {name}, {direction}", coherent, as_paper


def _build_hmm_tables() -> tuple[dict[str, pd.DataFrame], float]:
    """The numbers behind Figures 1 to 3, and the price above which one node is best for every eigenvalue."""
    rankings = [frame_hmm({"stay": (1 + eigenvalue) / 2}) for eigenvalue in EIGENVALUES]
    single = pd.DataFrame([ranking.frontier.iloc[0] for ranking in rankings])
    by_nodes = frame_hmm().table.sort_values("cost").head(10)
    best = [ranking.table["cost"].iloc[0] for ranking in rankings]
    figures = (
        pd.DataFrame({"nodes": by_nodes["cost"].to_numpy(), "kl": by_nodes["loss"].to_numpy()}),
        pd.DataFrame({"eigenvalue": EIGENVALUES, "kl": single["loss"].to_numpy()}),
        pd.DataFrame({"eigenvalue": EIGENVALUES, "best_nodes": best}),
    )
    return dict(zip(FIGURES, figures, strict=True)), single["best_from"].max()
