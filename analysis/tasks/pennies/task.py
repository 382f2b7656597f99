"""The pennies task. Its answers have the columns participant, state (its index) and pennies."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from random import Random
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ....experiment import Network
from ...common.jit import Floats
from ...fitting.model_fit import FitOptions, ModelFit
from ...models import Parameter
from ...presentation.elements import Section
from ...statistics.panel import Panel
from ...statistics.verdict import Scores
from ..agent import Agent, ResponseSetting
from ..base import BootstrapTask, NullSimulator, TaskFit
from ..effects import Effect
from . import scores, section
from .effects import EFFECTS, compute_effects
from .fitting import compute_rounding_dispersion, fit_pennies
from .null_replicates import PennyNullSimulator
from .reader import READER
from .sheets import (
    RULE_SETTING,
    allocate_pennies,
    build_answers,
    build_shares_table,
    compute_phis,
    count_pennies,
    draw_dispersed_counts,
)

NOISE = Parameter("penny_noise", 0, 5)


class PenniesTask(BootstrapTask):
    reader = READER
    label = "pennies"
    order = 20
    trial_noun = "penny sheet"
    extra_columns = ("deviance", "dispersion")
    pooled_columns = ("dispersion",)
    criterion_prefix = "q"
    fits_conditions = has_true_values = True
    output_tables: ClassVar[Mapping[str, Sequence[str]]] = {
        "phi": ("participant", "phi_cause_effect", "phi_causes", "phi_causes_given_effect", "phi_independent")
    }
    effects = EFFECTS
    unit = "phi"
    unit_suffix = ""
    digits = 3
    # Moving one penny in a hundred changes a phi by more. Sheets closer than this are copies with one rounding error.
    resolution = 0.005
    figure_names = section.FIGURE_NAMES
    panel_figure = "Figure 5"
    max_response = None
    response_settings = (ResponseSetting(NOISE, 0.4, Parameter("dispersion", 1e-9, 1e6)),)
    score_test = scores.SCORE_TEST
    verdict_assumption = scores.ASSUMPTION
    verdict_alternative = scores.ALTERNATIVE
    verdict_method = scores.METHOD

    def fit(self, network: Network, answers: pd.DataFrame, options: FitOptions) -> list[ModelFit]:
        return fit_pennies(network, answers, options)

    def build_value_table(self, network: Network, answers: pd.DataFrame) -> pd.DataFrame:
        return build_shares_table(network, answers)

    def predict_values(self, fit: ModelFit, values: pd.DataFrame) -> Floats:
        return 100 * fit.predict_state_shares(values)

    def compute_effects(self, task_fit: TaskFit, answers: pd.DataFrame) -> Iterator[tuple[Effect, pd.Series]]:
        return compute_effects(task_fit, answers)

    def compute_scores(self, network: Network, answers: pd.DataFrame) -> Scores:
        return scores.compute_scores(network, answers)

    def create_null_simulator(self, task_fit: TaskFit, normative: ModelFit) -> NullSimulator:
        return PennyNullSimulator(task_fit, normative)

    def build_panel(self, task_fit: TaskFit) -> Panel:
        return section.build_panel(task_fit)

    def build_section(self, task_fit: TaskFit) -> Section:
        return section.build_section(task_fit)

    def build_output_tables(self, task_fit: TaskFit) -> dict[str, pd.DataFrame]:
        return {"phi": compute_phis(task_fit.network, task_fit.answers).reset_index()}

    def build_fitted_answers(self, task_fit: TaskFit) -> pd.DataFrame:
        network = task_fit.network
        participants, counts = count_pennies(network, task_fit.answers)
        states = [",".join(map("{}={}".format, network.variables, state)) for state in network.states]
        fitted = {fit.name: (fit.predict_joints() * counts.sum(axis=1, keepdims=True)).ravel() for fit in task_fit.fits}
        index = pd.MultiIndex.from_product([participants, states], names=["participant", "question"])
        return pd.DataFrame({"answer": counts.ravel(), **fitted}, index).reset_index()

    def describe_method(self, task_fits: Sequence[TaskFit]) -> Iterator[str]:
        yield "Pennies were fitted by multinomial maximum likelihood, and criteria were corrected for their dispersion."

    def list_comparison_remarks(self, task_fit: TaskFit) -> Iterator[str]:
        dispersion = task_fit.fits[0].table["dispersion"].iloc[0]
        yield (
            f"The sheets' dispersion is {dispersion:.2f}, where random draws would give 1. "
            "People build a sheet and do not draw it, so the plain AIC would misjudge the evidence. "
            "The Q criteria divide the likelihood's part by the dispersion."
        )

    def compute_likelihood_ratios(self, normative: ModelFit, other: ModelFit) -> tuple[Floats, Floats]:
        table = normative.table
        dispersion = table["dispersion"].to_numpy(float)
        rounding = compute_rounding_dispersion(table["n"].to_numpy(float), len(normative.model.network.states))
        return 2 * (table["loss"] - other.table["loss"]).to_numpy(float) / dispersion, rounding / dispersion

    def simulate_response(self, agent: Agent, network: Network, stimulus: int, rng: Random) -> list[int]:
        """Return the count for each state of a sheet of `stimulus` pennies."""
        rule, noise = agent.settings[RULE_SETTING], agent.settings[NOISE.name]
        generator = np.random.default_rng(rng.getrandbits(64))
        return allocate_pennies(agent.predict(network)[None], np.array([stimulus]), rule, noise, generator)[0].tolist()

    def list_stimuli(self, step: Any, context: Any) -> list[Hashable]:
        return [step.count] * step.repeats

    def describe_settings(self, agent: Agent, pilot_columns: set[str]) -> tuple[dict[str, float], str]:
        if "dispersion" in pilot_columns:
            return {}, ""
        rule = agent.settings[RULE_SETTING]
        settings = {NOISE.name: agent.settings[NOISE.name]} if rule == "jitter" else {}
        return settings, f"Their pennies follow the rule '{rule}'."

    def simulate_answers(
        self, agent: Agent, truth: ModelFit, trials: pd.DataFrame, rng: np.random.Generator
    ) -> pd.DataFrame:
        participant_index, totals = trials["participant"].to_numpy(), trials["stimulus"].to_numpy(np.int64)
        shares, rule = truth.predict_joints()[participant_index], agent.settings[RULE_SETTING]
        if "dispersion" in truth.table:
            dispersion = float(truth.table["dispersion"].mean())
            shares, rule = draw_dispersed_counts(shares, totals.astype(float), dispersion, rng), "round"
        counts = np.zeros((len(truth.table), shares.shape[1]))
        np.add.at(counts, participant_index, allocate_pennies(shares, totals, rule, agent.settings[NOISE.name], rng))
        return build_answers(counts)

    def simulate_from_fits(self, task_fit: TaskFit, truth: ModelFit, rng: np.random.Generator) -> pd.DataFrame:
        totals, dispersion = truth.table["n"].to_numpy(float), truth.table["dispersion"].iloc[0]
        return build_answers(draw_dispersed_counts(truth.predict_joints(), totals, dispersion, rng).round(6))


TASK = PenniesTask()
