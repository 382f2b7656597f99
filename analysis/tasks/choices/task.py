"""The choice task. Its answers have the columns participant, sample, cases, choice and rating, and maybe options."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random

import numpy as np
import pandas as pd
from scipy.special import softmax

from ....experiment import Network
from ....experiment.causal.case_counts import count_cases
from ....experiment.steps.network_choice import TAUGHT
from ...data import Note, NoteKind
from ...fitting.model_fit import FitOptions, ModelFit
from ...presentation.bar_chart import build_bar_chart
from ...presentation.elements import Section
from ...presentation.formatting import format_number
from ...statistics.panel import Panel
from ..agent import RATING_NOISE, Agent, ResponseSetting
from ..base import Task, TaskFit
from ..effects import Effect
from ..samples import build_sample_answers, build_sample_panel
from .fitting import IMPOSSIBLE, TEMPERATURE, fit_choices, get_percent_column
from .options import Options, get_option_texts, resolve_options
from .reader import READER

TAUGHT_EFFECT = Effect("taught_over_chance", "Choices of the taught network, above chance")
CHOICE_FIGURE, RATING_FIGURE = "choice_fits", "network_choices"


class ChoicesTask(Task):
    reader = READER
    label = "choices"
    order = 40
    response_parameters = (TEMPERATURE.name,)
    effects = (TAUGHT_EFFECT,)
    figure_names = (CHOICE_FIGURE, RATING_FIGURE)
    panel_figure = "the figure of choices of the taught network"
    response_settings = (ResponseSetting(TEMPERATURE, 1, TEMPERATURE), RATING_NOISE)

    def fit(self, network: Network, answers: pd.DataFrame, options: FitOptions) -> list[ModelFit]:
        return fit_choices(network, answers, options)

    def list_notes(self, task_fit: TaskFit) -> Iterator[Note]:
        if resolve_options(task_fit.network, task_fit.answers) is None:
            yield Note(
                NoteKind.MODEL_SKIPPED,
                "The choices are not fitted, because the data do not say which networks were offered. "
                "Export the study again, or add a column 'options'.",
                task=self.name,
            )
            return
        if (get_option_texts(task_fit.answers) == "").any():
            yield Note(
                NoteKind.INFO,
                "The choices have no column 'options', so the fits assume that the default rivals were offered: "
                "the network without each link, and with no links.",
                task=self.name,
            )
        yield from super().list_notes(task_fit)

    def compute_effects(self, task_fit: TaskFit, answers: pd.DataFrame) -> Iterator[tuple[Effect, pd.Series]]:
        if option_sets := resolve_options(task_fit.network, task_fit.answers):
            chance = get_option_texts(answers).map({text: 100 / len(found) for text, found in option_sets.items()})
            yield TAUGHT_EFFECT, (_score_choices(answers, TAUGHT) - chance).groupby(answers["participant"]).mean()

    def build_fitted_answers(self, task_fit: TaskFit) -> pd.DataFrame:
        return build_sample_answers(task_fit, _score_choices(task_fit.answers, TAUGHT), get_percent_column(TAUGHT))

    def build_panel(self, task_fit: TaskFit) -> Panel:
        return _build_option_panel(task_fit, TAUGHT)

    def build_section(self, task_fit: TaskFit) -> Section:
        answers, section = task_fit.answers, Section("Choices among networks")
        caption = "How often the taught network was chosen, with 95% intervals, and each model's mean fit."
        panel = self.build_panel(task_fit)
        section.figures.append(build_bar_chart(CHOICE_FIGURE, caption, [panel], "Choices (%)", top=100))
        if answers["rating"].notna().any():
            caption = "How likely the taught network was rated, given each sample, with 95% intervals."
            panel = build_sample_panel(task_fit, answers["rating"])
            section.figures.append(build_bar_chart(RATING_FIGURE, caption, [panel], "Rating", top=100))
        section.tables["Percentage of choices for each network."] = _build_percentages_table(task_fit)
        return section

    def describe_method(self, task_fits: Sequence[TaskFit]) -> Iterator[str]:
        yield (
            "Choices among networks were fitted by maximum likelihood: the log odds of two networks were the "
            "difference in the sample's greatest log-likelihood under them, divided by a temperature from "
            f"{TEMPERATURE.low:g} to {TEMPERATURE.high:g}."
        )

    def list_comparison_remarks(self, task_fit: TaskFit) -> Iterator[str]:
        if len(task_fit.drop_flagged().answers):
            yield "The criteria for choices have no bootstrap, so they describe the fits and are no test of the models."

    def simulate_response(
        self, agent: Agent, network: Network, stimulus: tuple[Iterable[tuple[str, int]], Options], rng: Random
    ) -> tuple[str, int]:
        """Given a sample's cases and the options, return the chosen option's name and the taught one's rating."""
        cases, options = list(stimulus[0]), stimulus[1]
        scores = [agent.compute_log_likelihood(rival, tuple(count_cases(cases, rival))) for rival in options.values()]
        probabilities = softmax(np.fmax(scores, IMPOSSIBLE) / agent.settings[TEMPERATURE.name]).tolist()
        rating = agent.add_rating_noise(100 * probabilities[list(options).index(TAUGHT)], rng)
        return rng.choices(list(options), probabilities)[0], rating


def _score_choices(answers: pd.DataFrame, option_name: str) -> pd.Series:
    """100 where the option was chosen, and 0 elsewhere."""
    return 100.0 * (answers["choice"] == option_name)


def _build_option_panel(task_fit: TaskFit, option_name: str) -> Panel:
    return build_sample_panel(task_fit, _score_choices(task_fit.answers, option_name), get_percent_column(option_name))


def _build_percentages_table(task_fit: TaskFit) -> pd.DataFrame:
    """A row for each sample and chosen option, and a column for the participants and for each model."""
    panels = {name: _build_option_panel(task_fit, name) for name in sorted(task_fit.answers["choice"].unique())}
    rows = [
        {"Sample": str(sample).replace("\n", " "), "Network": name, "People": panel.observed[sample].mean()}
        | {model: means[str(sample)] for model, means in panel.fitted_means.items()}
        for sample in next(iter(panels.values())).observed
        for name, panel in panels.items()
    ]
    table = pd.DataFrame(rows)
    table[table.columns[2:]] = table[table.columns[2:]].map(format_number)
    return table


TASK = ChoicesTask()
