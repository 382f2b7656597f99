"""Assembles the answers to the primary tests from each task's findings."""

from ..common.text_format import format_list
from ..inference.group_analysis import GroupAnalysis
from ..inference.model_comparison import NORMATIVE, SAMPLER
from ..presentation.elements import Finding
from ..presentation.formatting import UNTESTABLE
from ..tasks.base import Task
from ..tasks.effects import SAMPLER_TEST, PrimaryTest
from ..tasks.registry import BOOTSTRAP_TASKS, PRIMARY_TESTS, SIMULATED_TASKS, TASKS
from .task_findings import Analyses, TaskFinding, describe_by_task

MODEL_GLOSSARY = "The normative model reasons exactly, and the sampler from a few imagined cases. "
SAMPLER_CAVEAT = (
    "That does not show that they sample: rival models with no sampling, such as prototype-mixture and beta-q, "
    "predict such a departure too."
)


def build_key_findings(analyses: Analyses, answered: tuple[str, str] = ("", "")) -> list[Finding]:
    """Answer each primary test over all tasks, unless it has only the (test, task) that is already `answered`."""
    findings = []
    for test in PRIMARY_TESTS.values():
        by_task = describe_by_task(analyses, test)
        if (not by_task and _is_irrelevant(analyses, test)) or (
            test.name == answered[0] and by_task.keys() <= {answered[1]}
        ):
            continue
        answers = {found.answer for found in by_task.values()} or {UNTESTABLE}
        if len(answers) == 1:
            answer = answers.pop()
        else:
            answer = " ".join(
                f"In {TASKS[name].label}, {found.answer[0].lower()}{found.answer[1:]}"
                for name, found in by_task.items()
            )
        summary = " ".join(found.summary for found in by_task.values()) or _explain_untestable(analyses, test)
        findings.append(Finding(test.question, answer, _add_context(test, summary, *by_task.values()), test.name))
    return findings


def build_planned_finding(analyses: Analyses, test: PrimaryTest, task_name: str) -> Finding:
    """Return one test's full result in one task."""
    if not (found := describe_by_task(analyses, test).get(task_name)):
        return Finding(test.question, UNTESTABLE, _explain_untestable(analyses, test, task_name), test.name)
    return Finding(test.question, found.answer, _add_context(test, found.evidence, found), test.name)


def build_task_findings(analysis: GroupAnalysis, test: PrimaryTest) -> list[Finding]:
    """Return one test's full result in each task."""
    return [
        Finding(prefix_task_label(analysis, TASKS[name], test.question), found.answer, found.evidence)
        for name, found in describe_by_task([analysis], test).items()
    ]


def prefix_task_label(analysis: GroupAnalysis, task: Task, question: str) -> str:
    return f"{task.label.capitalize()}: {question}" if len(analysis.group.tasks) > 1 else question


def _is_irrelevant(analyses: Analyses, test: PrimaryTest) -> bool:
    """Whether the first screen omits `test` if the data cannot answer it."""
    tasks = [TASKS[name] for analysis in analyses for name in analysis.group.tasks]
    return test.is_optional or all(task.name in SIMULATED_TASKS and test not in task.primary_tests for task in tasks)


def _add_context(test: PrimaryTest, text: str, *findings: TaskFinding) -> str:
    """For the sampler's test, say what the two models are, and what a "Yes" does not show."""
    if test is not SAMPLER_TEST or all(found.answer == UNTESTABLE for found in findings):
        return text
    is_supported = any(found.answer.startswith("Yes") for found in findings)
    return MODEL_GLOSSARY + text + (f" {SAMPLER_CAVEAT}" if is_supported else "")


def _explain_untestable(analyses: Analyses, test: PrimaryTest, task_name: str | None = None) -> str:
    groups = [analysis.group for analysis in analyses]
    task_names = dict.fromkeys(name for group in groups for name in group.tasks)
    if task_name and task_name not in task_names:
        return f"These people gave no {TASKS[task_name].label}."
    if not any(test.applies_to(group.data.network) for group in groups):
        return test.inapplicable_reason
    if test is not SAMPLER_TEST:
        return "No two of their answers make the comparison that it needs."
    if not {NORMATIVE, SAMPLER} <= {model.name for model in groups[0].options.models}:
        return f"It needs both models, as in --models {NORMATIVE},{SAMPLER}."
    needed = " or ".join(task.label for task in BOOTSTRAP_TASKS.values())
    given = format_list(TASKS[name].label for name in task_names)
    return f"It needs {needed}. A few {given} cannot tell the models apart."
