"""Words which model predicts best, and whether any reproduces the mean answers."""

from ..common.text_format import format_list
from ..inference.group_analysis import GroupAnalysis
from ..inference.model_assessment import HELD_OUT_QUESTIONS, ModelAssessment
from ..inference.model_comparison import NORMATIVE
from ..models.registry import ACCOUNTS
from ..presentation.elements import Finding
from ..presentation.formatting import format_number, format_p_statement
from ..tasks.registry import TASKS

RANKING_QUESTION = "Which model best predicts answers that it was not fitted to?"
CRITERION_QUESTION = "Which model fits their {} best?"
FIT_QUESTION = "Does any model reproduce their mean answers?"
RANKING_CAVEAT = (
    "Predicting best does not show that people reason as that model does, and few or noisy answers favour a simple one."
)
MODEL_DESCRIPTIONS = {
    "normative": "exact inference on the network",
    "sampler": "inference from a short chain of sampled states (the causal sampler)",
    "sampler-poisson": "the sampler with a chain length that varies at random",
    "sampler-conditional": "the sampler with the given variables held fixed",
    "bayesian-sampler": "the sampler with one chain for each answer and a prior toward 50",
    "prototype-mixture": "exact inference with extra weight on the two most typical states",
    "beta-q": "exact inference with a bias toward states whose variables agree",
    "shared-disabler": "exact inference with one hidden cause that can disable every link",
    "neglect": "inference that partly ignores unmentioned causes",
    "doing-as-seeing": "inference that treats setting a variable as observing it",
}


def describe_model(name: str) -> str:
    if name in ACCOUNTS:
        return f"{name} ({ACCOUNTS[name].description})"
    return f"{name} ({MODEL_DESCRIPTIONS[name].partition(' (')[0]})" if name in MODEL_DESCRIPTIONS else name


def build_criterion_findings(analysis: GroupAnalysis) -> list[Finding]:
    """Rank the models by AIC in each task that has no ranking by held-out answers."""
    findings = []
    for comparison in analysis.criterion_rankings:
        best, *others = advantages = comparison.ranking
        close = [other for other in others if not advantages[other].p < analysis.alpha]
        answer = f"{best}, but not clearly ahead of {format_list(close, 'or')}." if close else f"{best}, clearly."
        advantage = advantages[others[0]]
        evidence = (
            f"By AIC, {describe_model(best)} is ahead of {describe_model(others[0])} by "
            f"{format_number(advantage.mean)} for each person"
            + (f" (paired t test, {format_p_statement(advantage.p)})" if advantage.p >= 0 else "")
            + ". Fitting best does not show that people reason as that model does."
        )
        if NORMATIVE in others:
            evidence += " Normative people who believe in unequal links may also fit another model better."
        findings.append(Finding(CRITERION_QUESTION.format(comparison.task.label), answer, evidence))
    return findings


def build_ranking_finding(analysis: GroupAnalysis) -> Finding | None:
    rankings = {TASKS[name]: each for name, each in analysis.assessments.items() if len(each.ranking)}
    if not rankings:
        return None
    answers, sentences = [], []
    for task, assessment in rankings.items():
        best, *others = assessment.ranking.to_dict("records")
        close = [row["model"] for row in others if not row["p"] < analysis.alpha]
        if not close:
            answer = f"{best['model']}, clearly."
        elif len(close) == len(others) > 1:
            answer = f"{best['model']}, but not clearly ahead of any other."
        else:
            answer = f"{best['model']}, but not clearly ahead of {format_list(close, 'or')}."
        answers.append(f"In {task.label}, {answer}" if len(rankings) > 1 else answer)
        unit = "points out of 100" if task.max_response else task.label
        subject = "a held-out rating" if best["held_out"] == HELD_OUT_QUESTIONS else f"a new person's {task.label}"
        sentences.append(
            f"On {subject}, {describe_model(best['model'])} typically erred by {best['error']:.2f} {unit}, "
            f"and the next best of {len(others) + 1} models by {others[0]['error']:.2f}."
        )
    return Finding(RANKING_QUESTION, " ".join(answers), " ".join([*sentences, RANKING_CAVEAT]))


def build_fit_finding(analysis: GroupAnalysis, *, only_failures: bool = False) -> Finding | None:
    """With `only_failures`, cover only the tasks in which every model is rejected."""
    tested = {name: each for name, each in analysis.assessments.items() if len(each.absolute_fit)}
    answers, sentences = [], []
    for name, assessment in tested.items():
        table = assessment.absolute_fit
        passed = table.loc[table["p"] >= analysis.alpha, "model"].tolist()
        if passed and only_failures:
            continue
        answer = f"yes, as far as these data show: {format_list(passed)}." if passed else "no."
        answers.append(f"In {TASKS[name].label}, {answer}" if len(tested) > 1 else answer[0].upper() + answer[1:])
        sentences.append(_describe_misfit(assessment, analysis.alpha))
    return Finding(FIT_QUESTION, " ".join(answers), " ".join(sentences)) if answers else None


def format_tolerance(assessment: ModelAssessment) -> str:
    task = assessment.requested.task
    return f"{assessment.tolerance:.2g} {'points out of 100' if task.max_response else task.label}"


def _describe_misfit(assessment: ModelAssessment, alpha: float) -> str:
    task, table = assessment.requested.task, assessment.absolute_fit
    rejected = table[table["p"] < alpha]
    tolerance = format_tolerance(assessment)
    if not len(rejected):
        return f"In {task.label}, no model clearly misses a mean by more than {tolerance}."
    closest = rejected.sort_values("rms_error").to_dict("records")[0]
    example = (
        f"gives {format_number(closest['fitted'])} for {closest['question']}, where people gave "
        f"{format_number(closest['observed'])} ({format_p_statement(closest['p'])})"
    )
    if len(rejected) < len(table):
        verb = "misses" if len(rejected) == 1 else "miss"
        models, example = format_list(rejected["model"]), f"{closest['model']} {example}"
        return f"In {task.label}, {models} {verb} a mean by more than {tolerance}. For example, {example}."
    return (
        f"In {task.label}, every model fitted misses a mean by more than {tolerance}. "
        f"The closest model, {closest['model']}, {example}. "
        "Treat the fitted parameters, and any comparison of these models, with caution."
    )
