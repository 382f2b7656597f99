"""What every step kind and every task must provide. Both are discovered, so a new one is tested with no edit here."""

import json
from random import Random

import numpy as np
import pandas as pd
import pytest

from pennylab.analysis import fit
from pennylab.analysis.hierarchical.units import build_units
from pennylab.analysis.simulation import Population, Respondent
from pennylab.analysis.tasks.observation import find_observation_model
from pennylab.analysis.tasks.registry import SIMULATED_TASKS, TASKS
from pennylab.experiment import load_study
from pennylab.experiment.steps import KINDS
from pennylab.experiment.steps.base import InvalidResponseError
from pennylab.experiment.study.session_state import SessionState
from pennylab.experiment.table_schema import COMPLETED, EACH_VARIABLE
from pennylab.server.pages.renderer import render_screen
from pennylab.workflows import load_tables, power, simulate
from tests.support.studies import make_study
from tests.support.templates import find_templates_by_kind

BOT_COUNT = 4
BONUS_EDITS = {
    "steps:\n": "numbers: {base_rate: 0.5, strength: 0.5, background: 0.2}\nsteps:\n",
    "  - kind: ratings": "  - {kind: accuracy_bonus, amount: 1, currency: $}\n  - kind: ratings",
}
KIND_BY_TASK = {step.table.name: kind for kind, step in KINDS.items() if step.table and step.table.name in TASKS}


def make_study_with(study_directory, kind):
    if kind == "accuracy_bonus":
        return make_study(study_directory, "inference", BONUS_EDITS)
    return make_study(study_directory, find_templates_by_kind()[kind])


def list_screens(study, kind):
    """Returns (state, form) for each screen of `kind` that a bot sees, in the first cell that has any."""
    for cell in study.cells:
        schedule = study.generate_schedule(cell, Random(0))
        assert schedule == json.loads(json.dumps(study.generate_schedule(cell, Random(0))))
        state, bot, screens = SessionState(study, schedule), Respondent(Population("sampler", {}), Random(0)), []
        while not state.ended:
            screens.append((state, form := state.step.simulate_form(state.context, state.trial, bot)))
            state = state.apply_response(state.parse_response(form))
        assert state.status == COMPLETED
        if screens := [screen for screen in (*screens, (state, {})) if screen[0].step.kind == kind]:
            return screens
    raise AssertionError(f"No template shows the step kind {kind}.")


@pytest.mark.parametrize("kind", KINDS)
def test_a_step_renders_validates_and_exports(tmp_path, kind):
    assert KINDS[kind].__doc__
    assert all(field.description for name, field in KINDS[kind].model_fields.items() if name != "kind")
    rows = []
    for state, form in list_screens(load_study(make_study_with(tmp_path / "s", kind)), kind):
        html = render_screen(state)
        assert html.count("<h1") == 1 and "{" not in html.striptags()
        assert all(f'name="{name}"' in html for name in form)
        for invalid_form in (form | {"unknown": "1"}, *([{}, dict.fromkeys(form, "-1")] if form else [])):
            with pytest.raises(InvalidResponseError):
                state.parse_response(invalid_form)
        record = state.parse_response(form).record
        assert json.loads(json.dumps(record)) == record
        rows += state.step.build_rows(state.context, state.trial, record)
    assert bool(rows) == bool(state.step.table)
    if table := state.step.table:
        described = {name for name in table.columns if EACH_VARIABLE not in name}
        assert described <= {name for row in rows for name in row} and all(table.columns.values())


@pytest.fixture(scope="module", params=TASKS)
def fitted(request, tmp_path_factory):
    """A task's exported table from a few bots, and the results of fitting that table alone."""
    study_directory = make_study_with(tmp_path_factory.mktemp("contract") / "s", KIND_BY_TASK[request.param])
    simulate(study_directory, BOT_COUNT)
    table = load_tables(study_directory, simulated=True)[request.param]
    results = fit({request.param: table})
    return table, results, results.groups[0].tasks[request.param]


@pytest.mark.slow
def test_a_task_is_fitted_and_reported(fitted):
    table, results, task_fit = fitted
    task, model_names = task_fit.task, [each.name for each in task_fit.fits]
    count = table["participant"].nunique()  # A step may be shown in only some conditions.
    assert len(model_names) > 1 and len(results.fits) == count * len(model_names)
    assert results.fits[["loss", "n", "k", "objective"]].notna().all(axis=None)
    assert list(task.build_fitted_answers(task_fit)) == ["participant", "question", "answer", *model_names]
    panel = task.build_panel(task_fit)
    assert len(panel.observed) == count and list(panel.fitted) == model_names
    assert {figure.name for figure in task.build_section(task_fit).figures} <= set(task.figure_names)
    assert all(sentence.endswith(".") for sentence in task.describe_method([task_fit]))
    effects = dict(task.compute_effects(task_fit, task_fit.answers))
    assert effects and all(effect in task.effects and len(values) == count for effect, values in effects.items())


@pytest.mark.slow
def test_a_task_reads_a_foreign_file_in_any_row_order(fitted, tmp_path):
    table, results, task_fit = fitted
    foreign = table.drop(columns=["usable", "version", "design"]).sample(frac=1, random_state=0)
    foreign.to_csv(tmp_path / "lab.csv", index=False, sep=";")
    columns = ["participant", "task", "model", "loss", "k"]
    actual = fit(tmp_path / "lab.csv", task_fit.network).fits
    pd.testing.assert_frame_equal(actual[columns], results.fits[columns], rtol=1e-6)


@pytest.mark.slow
def test_a_task_has_a_hierarchical_likelihood(fitted):
    *_, task_fit = fitted
    observation_type = find_observation_model(task_fit.task)
    for model in task_fit.options.models:
        observation = build_units(task_fit, model, observation_type).observation
        if not observation.parameters:  # An account such as random-testing has nothing to sample.
            continue
        values = {
            p.name: np.full(2 * observation.unit_count, (3 * p.low + p.high) / 4 if p.fixed is None else p.fixed)
            for p in observation.parameters
        }
        log_likelihoods = observation.compute_log_likelihood(values).reshape(2, observation.unit_count)
        assert np.isfinite(log_likelihoods).all() and np.allclose(*log_likelihoods)
        responses = observation.simulate_responses(values, np.random.default_rng(0))
        assert observation.score_responses(responses).shape == (2, len(observation.label_questions()))


@pytest.mark.slow
@pytest.mark.parametrize("task_name", SIMULATED_TASKS)
def test_a_simulated_task_has_power(tmp_path, task_name):
    model = TASKS[task_name].default_model
    result = power(make_study_with(tmp_path / "s", KIND_BY_TASK[task_name]), [3, 4], studies=2, model=model)
    assert task_name in set(result.power["task"]) & set(result.confusion["task"])


@pytest.mark.slow
def test_a_hierarchical_fit_skips_an_account_with_no_parameter(cli):
    make_study("s", "interventions")
    cli("simulate", "s", "-n", 3)
    options = ("--models", "random-testing,information-gain", "--hierarchical", "--max-iterations", 1000, "--no-report")
    cli("fit", "s", "--simulated", "--out", "out", *options)
    assert set(pd.read_csv("out/population.csv")["model"]) == {"information-gain"}
