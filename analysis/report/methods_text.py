"""The report's methods text, worded for a manuscript."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

from ..common.text_format import format_count, format_list
from ..fitting.parameter_space import ParameterSpace
from ..inference.model_assessment import FOLD_COUNT, HELD_OUT_QUESTIONS, RIVALS
from ..inference.model_comparison import describe_bootstrap
from ..inference.study_analysis import StudyAnalysis
from ..inference.verdicts import pool_verdict
from ..statistics.verdict import VerdictOutcome
from ..tasks.base import MAX_REFIT_PARTICIPANTS
from ..tasks.effects import MARKOV
from ..tasks.registry import BOOTSTRAP_TASKS, PRIMARY_TESTS, SIMULATED_TASKS, TASKS
from .model_findings import describe_model, format_tolerance
from .study_text import describe_network, describe_plan_status, describe_variables

PARAMETER_GLOSSARY = (
    "The base_rate is the probability of a variable that has no cause in the network, the strength is the probability "
    "that a link works, and the background is the probability of an effect when none of its causes is present."
)


def describe_software(seed: int) -> str:
    libraries = format_list(f"{name} {version(name)}" for name in ("NumPy", "SciPy", "Numba", "pandas"))
    return f"Computed with pennylab {version('pennylab')} ({libraries}), with the random seed {seed}."


def build_methods_text(study: StudyAnalysis, section_sentences: Sequence[str] = ()) -> list[str]:
    """Return the paragraphs. `section_sentences` describe the methods of further sections."""
    writers = (_describe_participants, _describe_plan, _describe_fitting, _describe_effects, _describe_model_tests)
    closing = [describe_software(study.groups[0].options.seed)]
    if any(not TASKS[name].accounts for group in study.groups for name in group.tasks):
        closing.insert(0, "Figures 2 to 6 are numbered after their counterparts in Davis & Rehder (2017).")
    paragraphs = [*(write(study) for write in writers), section_sentences, closing]
    return list(filter(None, map(" ".join, paragraphs)))


def _describe_participants(study: StudyAnalysis) -> Iterator[str]:
    if study.simulated:
        yield "The data are simulated, and are not from real participants."
    reported = [analysis.group.data for analysis in study.reported_analyses]
    if len(study.groups) > 1:
        networks = format_count(len({group.data.network for group in study.groups}), "network")
        yield f"We analysed {format_count(study.participant_count, 'participant')} and {networks} in all."
    if study.pooled_analyses:
        yield "A participant who saw several networks had one fit across them."
    for data in reported:
        design = f" (design {data.design})" if data.design else ""
        subject = f"Of these, {len(data.participants):,}{design}"
        if len(study.groups) == 1:
            subject = f"We analysed {format_count(len(data.participants), 'participant')}{design}, who"
        yield (
            f"{subject} reasoned about a network of binary variables in which "
            f"{describe_network(data.network)}.{describe_variables(study.get_variable_labels(data))}"
        )
        if data.versions:
            versions = format_list(f"{name} ({count:,})" for name, count in data.versions.items())
            yield f"They saw the study in {'versions' if len(data.versions) > 1 else 'version'} {versions}."
        yield from map(str, data.notes)
    unreported = (group.data for group in study.groups if not any(group.data is data for data in reported))
    yield from dict.fromkeys(f"On {data.network}: {note}" for data in unreported for note in data.notes)
    yield from map(str, study.source_notes)
    flag_counts = list(study.count_flags())
    yield from map(str, flag_counts)
    notes = [*study.source_notes, *(note for group in study.groups for note in group.data.notes)]
    if not flag_counts and not any(note.is_omission for note in notes):
        yield "No one in the data was left out."


def _describe_plan(study: StudyAnalysis) -> Iterator[str]:
    plan = study.plan
    if plan.primary_test:
        test = PRIMARY_TESTS.get(plan.primary_test)
        varied = format_list(f"{name} between the levels of {factor}" for name, factor in plan.vary.items())
        description = test.description if test else f"the difference in {varied}"
        yield f"The analysis plan's primary test is {description}, on {plan.primary_task or next(iter(TASKS))}."
        if len(study.groups) > 1 and test:
            yield "It is a single test over all networks, with one value for each participant."
    else:
        yield "No primary test was recorded with the data."
    if plan.exclusion_rules:
        yield f"The plan excludes people for: {plan.exclusion_rules}."
    if plan.changed is False:
        yield "The plan was not changed after the first participant began."
    yield from describe_plan_status(study)
    if not (plan.is_empty or study.departures):
        yield "The analysis followed the plan in every setting."


def _describe_fitting(study: StudyAnalysis) -> Iterator[str]:
    task_fits = [fit for analysis in study.all_analyses for fit in analysis.group.tasks.values() if fit.fits]
    if not task_fits:
        yield "No model was fitted."
        return
    models = study.groups[0].options.models
    yield f"Each participant was fitted alone with {format_list(describe_model(m.name) for m in models)}."
    if not all(task_fit.task.accounts for task_fit in task_fits):
        yield PARAMETER_GLOSSARY
    if any(parameter.name == "chain_length" for model in models for parameter in model.parameters):
        yield "The chain_length is the number of states sampled, including the first."
    for task in TASKS.values():
        if own := [task_fit for task_fit in task_fits if task_fit.task is task]:
            yield from task.describe_method(own)

    spaces = [
        ParameterSpace(
            model,
            network,
            fit.options.constraints.select_applicable(network),
            fit.task.response_model or fit.options.response_model,
        )
        for analysis in study.all_analyses
        for fit in analysis.group.tasks.values()
        for network in analysis.group.networks or [fit.network]
        for model in fit.options.models
    ]
    free = [parameter for space in spaces for parameter in space.free]
    fixed = {name: value for space in spaces for name, value in space.fixed.items()}
    scale = spaces[0].scale
    if any(scale.name in task_fit.task.response_parameters for task_fit in task_fits):
        if scale.fixed is None:
            free.append(scale)
        else:
            fixed[scale.name] = scale.fixed
    names_by_bounds: dict[str, dict[str, None]] = {}
    for parameter in free:
        names_by_bounds.setdefault(f"[{parameter.low:g}, {parameter.high:g}]", {})[parameter.name] = None
    if free and any(task_fit.task.name in SIMULATED_TASKS for task_fit in task_fits):
        bounds = "; ".join(f"{bounds} for {format_list(names)}" for bounds, names in names_by_bounds.items())
        yield f"The bounds were {bounds}."
    if fixed:
        values = (f"{name} at {value:g}".replace("at inf", "at infinity") for name, value in fixed.items())
        yield f"We fixed {format_list(values)}."


def _describe_effects(study: StudyAnalysis) -> Iterator[str]:
    settings = study.settings
    yield f"The significance level was {settings.alpha:g}, and intervals are 95%."
    measures = (analysis.measures[["task", "effect"]].drop_duplicates() for analysis in study.analyses)
    effects = [TASKS[task].get_effect(name) for table in measures for task, name in table.to_numpy()]
    if effects:
        yield "Each effect was computed for each participant, and its mean tested against zero by a two-sided t test."
    if any(effect.test is MARKOV for effect in effects):
        yield (
            "The Markov condition says that certain variables are irrelevant to one another once others are known; a "
            "violation is any dependence between them in the answers."
        )
        if any(effect.compute_contrast_scores for effect in effects):
            yield (
                "Where the design allowed, we also tested each such comparison alone (Bonferroni-corrected), and "
                "whether participants' violations differed, by the covariance between independent measurements of one "
                "violation. Each further test had a tenth of the significance level, and the mean had the rest."
            )
        if settings.smallest_effect:
            yield (
                "Two one-sided t tests assessed whether the mean and every comparison were smaller than "
                f"{settings.smallest_effect:g} points out of 100 (a phi of {settings.smallest_effect / 100:g})."
            )
    yield from dict.fromkeys(effect.definition for effect in effects if effect.definition)
    if any(len(analysis.differences) for analysis in study.analyses) or len(study.network_differences):
        yield f"Conditions ({study.by}) were compared by Welch's test between people, or Hotelling's within people."
    yield "Tests that answer different research questions were not corrected for their number."


def _describe_model_tests(study: StudyAnalysis) -> Iterator[str]:
    for name, task in BOOTSTRAP_TASKS.items():
        if (verdict := pool_verdict(study.analyses, name)) and verdict.outcome is not VerdictOutcome.UNTESTABLE:
            yield task.verdict_method
    yield from describe_bootstrap([each for analysis in study.analyses for each in analysis.comparisons.values()])
    assessments = [each for analysis in study.all_analyses for each in analysis.assessments.values()]
    requested = {model.name for model in study.groups[0].options.models}
    if added := [name for name in RIVALS if name not in requested and any(name in a.model_names for a in assessments)]:
        yield f"As rivals with no sampling, we also fitted {format_list(map(describe_model, added))}."
    ranked = dict.fromkeys((each.requested.task.label, each.held_out) for each in assessments if len(each.ranking))
    for label, held_out in ranked:
        if held_out == HELD_OUT_QUESTIONS:
            source = f"questions that were left out of the participant's fit ({FOLD_COUNT} random folds)"
        else:
            source = "each participant's answers, as predicted by the mean fit to all other participants"
        yield f"For {label}, models were ranked by their root mean square error on {source}."
    if ranked:
        yield "Each model was compared with the best by a paired t test."
    if labels := dict.fromkeys(
        each.task.label for analysis in study.all_analyses for each in analysis.criterion_rankings
    ):
        yield f"For {format_list(labels)}, models were ranked by AIC, and compared with the best by paired t tests."
    if tolerances := dict.fromkeys(format_tolerance(each) for each in assessments if len(each.absolute_fit)):
        yield (
            "A model failed to reproduce the mean answers if, for any question, its mean error clearly exceeded "
            f"{format_list(tolerances, 'or')} (t tests, Bonferroni-corrected)."
        )
    if any(len(each.task_fit.fits[0].table) < len(each.requested.fits[0].table) for each in assessments):
        yield (
            "The twins, the rivals, the ranking and the test of mean answers used a random sample of "
            f"{MAX_REFIT_PARTICIPANTS:,} participants. All other results used every participant."
        )
