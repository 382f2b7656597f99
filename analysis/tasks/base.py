"""The interface that every task implements, and the fits of one task."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ...experiment import Network
from ..common.jit import Floats
from ..data import Note, NoteKind, TaskReader
from ..fitting.model_fit import FLAGS, FitOptions, ModelFit
from ..models import Account, Model, Normative, ResponseModel
from ..presentation.elements import Section
from ..statistics.hypothesis_tests import Estimate, t_test
from ..statistics.panel import Panel
from ..statistics.verdict import Scores, ScoreTest
from .agent import Agent, ResponseSetting
from .effects import SAMPLER_TEST, Effect, PrimaryTest

_NORMATIVE = Normative()
MAX_REFIT_PARTICIPANTS = 1000  # for the report's rivals, held-out folds and null replicates


class Task(ABC):
    """A kind of response that is fitted. `tasks/NAME/task.py` defines a subclass, and its instance as `TASK`.

    `answers` is always a table as `reader` returns it: a row for each response, with a column `participant`.
    """

    reader: ClassVar[TaskReader]  # its name is that of the task, and of the step's table
    label: ClassVar[str]  # a plural noun for the responses, such as "rated samples"
    order: ClassVar[int]  # in tables and in the report

    # Fitting. Every table of fits has the model's parameters, loss, aic, aicc, bic, at_bound, n, k, objective and flag.
    accounts: ClassVar[Sequence[Account]] = ()  # if any, its only models. Bots of another model follow the first
    response_model: ClassVar[ResponseModel | None] = None  # its own, in place of the one that the user chooses
    response_parameters: ClassVar[Sequence[str]] = ()  # fitted parameters that are not the model's
    extra_columns: ClassVar[Sequence[str]] = ()  # all further columns of its fits
    pooled_columns: ClassVar[Sequence[str]] = ()  # estimated once across participants, and reused in related fits
    criterion_prefix: ClassVar[str] = ""  # "q" compares models by qaic, qaicc and qbic
    tolerated_flags: ClassVar[Sequence[str]] = ()  # flags that leave the parameter estimates usable
    fits_conditions: ClassVar[bool] = False  # whether `fit` follows `options.vary` and `options.instructed`
    has_true_values: ClassVar[bool] = False  # whether instructed numbers determine each `value` of its value table
    noise_parameters: ClassVar[Sequence[str]] = ()  # its accounts' parameters that only pull answers toward a guess
    pools_networks: ClassVar[bool] = False  # whether `fit` takes answers with a column `network`
    output_tables: ClassVar[Mapping[str, Sequence[str]]] = {}  # the columns of each table written beside fits.csv

    # Effects.
    effects: ClassVar[Sequence[Effect]] = ()
    unit: ClassVar[str] = "points out of 100"
    unit_suffix: ClassVar[str] = " points out of 100"  # follows an effect's mean in a sentence
    digits: ClassVar[int] = 1
    resolution: ClassVar[float] = 0  # effects whose range is smaller get no test

    # Report.
    figure_names: ClassVar[Sequence[str]]  # all that `build_section` may return
    panel_figure: ClassVar[str]  # names the figure whose bars are ordered as in `build_panel`
    max_response: ClassVar[float | None] = 100

    # Simulation.
    response_settings: ClassVar[Sequence[ResponseSetting]] = ()
    needs_joint: ClassVar[bool] = True  # whether a model needs a distribution over states

    @property
    def name(self) -> str:
        return self.reader.name

    @property
    def primary_tests(self) -> list[PrimaryTest]:
        return [effect.test for effect in self.effects if effect.test]

    @abstractmethod
    def fit(self, network: Network, answers: pd.DataFrame, options: FitOptions) -> list[ModelFit]:
        """Fit each applicable model of `options` to each participant, by minimising this task's loss."""

    @abstractmethod
    def compute_effects(self, task_fit: "TaskFit", answers: pd.DataFrame) -> Iterator[tuple[Effect, pd.Series]]:
        """Yield each effect that the design allows, by participant. `answers` may be one condition's rows."""

    @abstractmethod
    def build_fitted_answers(self, task_fit: "TaskFit") -> pd.DataFrame:
        """Return the columns participant, question and answer, and one for each model's fitted answer."""

    @abstractmethod
    def build_panel(self, task_fit: "TaskFit") -> Panel:
        """Return each participant's observed and fitted answers, as the bars of one chart."""

    @abstractmethod
    def build_section(self, task_fit: "TaskFit") -> Section:
        """Return this task's section of the report."""

    @abstractmethod
    def describe_method(self, task_fits: Sequence["TaskFit"]) -> Iterator[str]:
        """Yield the sentences of the methods text on how these fits were made."""

    @abstractmethod
    def simulate_response(self, agent: Agent, network: Network, stimulus: Any, rng: Random) -> Any:
        """Return a bot's response to one trial. The task and its step agree on the types."""

    @property
    def default_model(self) -> Model:
        """The model of bots whose own model this task does not accept."""
        return self.accounts[0] if self.accounts else _NORMATIVE

    def supports_model(self, model: Model) -> bool:
        if self.accounts:
            return any(account.name == model.name for account in self.accounts)
        return not isinstance(model, Account)

    def list_notes(self, task_fit: "TaskFit") -> Iterator[Note]:
        """Yield what the user must know about the fits: by default, the models that do not apply."""
        for name in sorted({model.name for model in task_fit.options.models} - {fit.name for fit in task_fit.fits}):
            template = "{model} has no distribution over states, so it is not fitted to {task}."
            yield Note(NoteKind.MODEL_SKIPPED, template, task=self.name, values={"model": name})

    def list_comparison_remarks(self, task_fit: "TaskFit") -> Iterator[str]:
        """Yield caveats on comparing the models in this task."""
        yield from ()

    def build_output_tables(self, task_fit: "TaskFit") -> dict[str, pd.DataFrame]:
        """Return each of `output_tables`."""
        return {}

    def build_value_table(self, network: Network, answers: pd.DataFrame) -> pd.DataFrame:
        """If `fits_conditions`: return a row like those of `answers` for each observation, with `value` in percent."""
        raise NotImplementedError

    @property
    def question_columns(self) -> Sequence[str]:
        """The columns of `build_value_table` that identify a question."""
        return [self.reader.item_column]

    def compute_guess_value(self, expected: Floats) -> float:
        """Return the `value` of a guess, from the `expected` one of each question."""
        return float(expected.mean()) if self.max_response is None else self.max_response / 2

    def predict_values(self, fit: ModelFit, values: pd.DataFrame) -> Floats:
        """If `fits_conditions`: return the fitted `value` for each row that `build_value_table` returned."""
        raise NotImplementedError

    def get_effect(self, name: str) -> Effect:
        return next(effect for effect in self.effects if effect.name == name)

    def estimate_effect(self, values: pd.Series) -> Estimate:
        return t_test(values, self.resolution)

    def get_criterion(self, fit: ModelFit, name: str = "aic") -> pd.Series:
        return fit.table[f"{self.criterion_prefix}{name}"].astype(float)

    def select_usable(self, fit: ModelFit) -> pd.DataFrame:
        """Return the rows of `fit.table` whose parameters may enter a mean."""
        return fit.table[fit.table["flag"].isin(["", *self.tolerated_flags])]


class NullSimulator(ABC):
    """Generates normative responses that match each participant's trials, fit and noise."""

    @abstractmethod
    def simulate(self, replicate_count: int, rng: np.random.Generator) -> pd.DataFrame:
        """Return answers in which participant `row * replicate_count + copy` replicates that row of the fits."""


class SimulatedTask(Task):
    """A task whose answers can be simulated in bulk. It gets power analysis."""

    trial_noun: ClassVar[str]  # such as "penny sheet"

    @abstractmethod
    def list_stimuli(self, step: Any, context: Any) -> list[Hashable]:
        """Return the stimulus of each trial that `step`, which fills this task's table, shows in `context`."""

    @abstractmethod
    def simulate_answers(
        self, agent: Agent, truth: ModelFit, trials: pd.DataFrame, rng: np.random.Generator
    ) -> pd.DataFrame:
        """Return answers to `trials`, whose columns are `participant` (a row of `truth`) and `stimulus`."""

    def draw_response_parameters(
        self, agent: Agent, count: int, spread: float, rng: np.random.Generator
    ) -> dict[str, Any]:
        """Return the columns that `simulate_answers` needs in `truth`, for `count` participants around `agent`."""
        return {}

    def describe_settings(self, agent: Agent, pilot_columns: set[str]) -> tuple[dict[str, float], str]:
        """Return the settings that apply where a pilot does not replace them, and an optional sentence."""
        names = [s.parameter.name for s in self.response_settings if s.fitted.name not in pilot_columns]
        return {name: agent.settings[name] for name in names}, ""


class BootstrapTask(SimulatedTask):
    """A task with a normative null hypothesis. It gets the verdict, the bootstrap of AIC and model recovery."""

    # The verdict. See docs/verdict.md.
    score_test: ClassVar[ScoreTest]
    verdict_assumption: ClassVar[str]  # a sentence for the evidence: which normative participants the test covers
    verdict_alternative: ClassVar[str] = ""  # a noun phrase for the account that makes a verdict ambiguous
    verdict_method: ClassVar[str]  # sentences for the methods text

    @property
    def primary_tests(self) -> list[PrimaryTest]:
        return [*super().primary_tests, SAMPLER_TEST]

    @abstractmethod
    def compute_scores(self, network: Network, answers: pd.DataFrame) -> Scores:
        """Return each participant's departure from the normative model, in the direction of the sampler."""

    @abstractmethod
    def create_null_simulator(self, task_fit: "TaskFit", normative: ModelFit) -> NullSimulator: ...

    @abstractmethod
    def compute_likelihood_ratios(self, normative: ModelFit, other: ModelFit) -> tuple[Floats, Floats]:
        """By participant, how far `other` lowers -2 ln likelihood, and `LikelihoodRatios.rounding`."""

    @abstractmethod
    def simulate_from_fits(self, task_fit: "TaskFit", truth: ModelFit, rng: np.random.Generator) -> pd.DataFrame:
        """Return answers for each row of `truth`, with the trials and noise of the participant in `original`."""


@dataclass(frozen=True, eq=False)
class TaskFit:
    """One task's answers on one network, and each model's fit to them."""

    task: Task
    network: Network
    answers: pd.DataFrame
    options: FitOptions
    fits: list[ModelFit]

    def get_fit(self, model_name: str) -> ModelFit | None:
        return next((fit for fit in self.fits if fit.name == model_name), None)

    def select_participants(self, participants: pd.Index) -> "TaskFit":
        fits = [replace(fit, table=fit.table.loc[participants]) for fit in self.fits]
        answers = self.answers[self.answers["participant"].isin(participants)].reset_index(drop=True)
        return replace(self, answers=answers, fits=fits)

    def sample_for_refits(self) -> "TaskFit":
        """Return at most `MAX_REFIT_PARTICIPANTS` participants, drawn at random with the seed of `options`."""
        participants = self.fits[0].table.index
        if len(participants) <= MAX_REFIT_PARTICIPANTS:
            return self
        rows = self.create_rng("refits").choice(len(participants), MAX_REFIT_PARTICIPANTS, replace=False)
        return self.select_participants(participants[np.sort(rows)])

    def drop_flagged(self) -> "TaskFit":
        unflagged = pd.concat([fit.table["flag"] == "" for fit in self.fits], axis=1).all(axis=1)
        return self.select_participants(unflagged.index[unflagged])

    def count_flags(self) -> dict[str, int]:
        """By flag, the number of participants who have it under any model."""
        flags = pd.concat([fit.table["flag"] for fit in self.fits]) if self.fits else pd.Series(dtype=str)
        counts = {flag: flags[flags.str.contains(flag)].index.nunique() for flag in FLAGS}
        return {flag: count for flag, count in counts.items() if count}

    def fit_related(
        self, answers: pd.DataFrame, purpose: str, models: Sequence[Model] = (), *, fast_search: bool = False
    ) -> "TaskFit":
        """Fit other `answers` or `models` with the same options and pooled values. `purpose` labels the progress."""
        options = self.options
        pooled = {name: float(fit.table[name].iloc[0]) for fit in self.fits[:1] for name in self.task.pooled_columns}
        derived = replace(
            options,
            models=models or options.models,
            pooled_values=pooled,
            fast_search=fast_search or options.fast_search,
            progress=lambda label, total: options.progress(f"{label}, {purpose}", total),
        )
        return fit_task(self.task, self.network, answers, derived)

    def create_rng(self, purpose: str) -> np.random.Generator:
        """Each purpose has its own stream, so that no result depends on which others were computed."""
        return np.random.default_rng([self.options.seed, *f"{purpose} {self.task.name}".encode()])


def fit_task(task: Task, network: Network, answers: pd.DataFrame, options: FitOptions) -> TaskFit:
    options = replace(options, models=list(filter(task.supports_model, options.models)))
    return TaskFit(task, network, answers, options, task.fit(network, answers, options))
