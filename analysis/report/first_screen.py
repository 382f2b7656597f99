"""The report's first screen, which the terminal and `Results.answers` repeat."""

from dataclasses import replace

from ..inference.group_analysis import GroupAnalysis
from ..inference.study_analysis import MAX_REPORTED_NETWORKS, StudyAnalysis
from ..presentation.elements import Finding
from ..presentation.formatting import UNTESTABLE, format_participant_count
from ..tasks.registry import PRIMARY_TESTS, TASKS
from .findings import build_key_findings, build_planned_finding
from .model_findings import build_criterion_findings, build_fit_finding, build_ranking_finding
from .study_text import describe_network, describe_variables
from .writer import SummaryBlock


def build_summary_blocks(study: StudyAnalysis, shared: list[Finding]) -> list[SummaryBlock]:
    """Return the primary test, the tests over all groups, each group's findings, and then the sections' `shared`.

    `shared` comes first if there is no primary test, and the data can answer none of the usual questions.
    """
    plan, analyses = study.plan, study.analyses
    task_name = plan.primary_task or next(iter(TASKS))
    answered, primary = (plan.primary_test, task_name), []
    if plan.primary_test:
        found = _find_primary_finding(study, shared, task_name)
        shared = [other for other in shared if other is not found]
        unchanged = " The plan has not changed since the first participant began." if plan.changed is False else ""
        question = f"Primary test, on {task_name}: {found.question}"
        primary = [replace(found, question=question, evidence=found.evidence + unchanged)]
    if len(analyses) == 1:
        blocks = [_build_group_block(study, analyses[0], [*primary, *build_key_findings(analyses, answered)])]
    else:
        separate = [analysis for analysis in analyses if analysis.group.has_fits or not analysis.group.pooled]
        blocks = [_build_group_block(study, analysis, build_key_findings([analysis])) for analysis in separate]
        # Designs are pooled only for the primary test, of which there must be one.
        pooled = [*primary, *([] if study.has_several_designs else build_key_findings(analyses, answered))]
        for analysis in study.pooled_analyses:
            pooled += filter(None, (build_ranking_finding(analysis), build_fit_finding(analysis, only_failures=True)))
        if pooled:
            count = study.participant_count
            quantifier = "Both" if len(analyses) == 2 else f"All {len(analyses)}"
            title = f"{quantifier} {'groups' if study.has_several_designs else 'networks'} together"
            lead = f"{format_participant_count(count)}, each counted once."
            if not separate and len(analyses) <= MAX_REPORTED_NETWORKS:
                networks = dict.fromkeys(describe_network(group.data.network) for group in study.groups)
                lead += f" They reasoned about networks in which {'; or '.join(networks)}."
            blocks.insert(0, SummaryBlock(title, lead, pooled))
    if shared:
        is_answered = any(found.test and found.answer != UNTESTABLE for block in blocks for found in block.findings)
        blocks.insert(len(blocks) if primary or is_answered else 0, SummaryBlock("", "", shared))
    return blocks


def _find_primary_finding(study: StudyAnalysis, shared: list[Finding], task_name: str) -> Finding:
    name = study.plan.primary_test
    if name in PRIMARY_TESTS:
        return build_planned_finding(study.analyses, PRIMARY_TESTS[name], task_name)
    candidates = [found for found in shared if found.test == name and found.task in ("", task_name)]
    missing = Finding("Does the parameter differ between the levels?", UNTESTABLE, "It was not fitted by level.", name)
    return next(iter(candidates), missing)


def _build_group_block(study: StudyAnalysis, analysis: GroupAnalysis, findings: list[Finding]) -> SummaryBlock:
    data = analysis.group.data
    exclusions = f", without {len(data.excluded.participants):,} excluded," if data.excluded else ""
    lead = (
        f"{format_participant_count(len(data.participants))}{exclusions} reasoned about a network in which "
        f"{describe_network(data.network)}.{describe_variables(study.get_variable_labels(data))}"
    )
    models = filter(None, (build_ranking_finding(analysis), build_fit_finding(analysis, only_failures=True)))
    return SummaryBlock(
        analysis.title, lead, [*findings, *models, *build_criterion_findings(analysis)], analysis.group.labels
    )
