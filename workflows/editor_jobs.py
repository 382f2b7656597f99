"""The jobs of the editor's design panel. The editor runs each in a subprocess, with JSON arguments and results."""

import json
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..analysis.simulation import Population
from ..experiment import InputError, Network, Study, load_study
from ..experiment.causal.network import Link
from ..experiment.causal.query import Query
from ..experiment.policies.analysis_plan import DEFAULT_MODELS
from ..server.editor.jobs import PROGRESS_FILE
from .power_analysis import power
from .simulation import simulate
from .study_analysis import fit_study

MIN_DIAGNOSTIC_POINTS = 2  # a query tells the models apart if their predictions differ by this much, out of 100
MAX_PREDICTION_TABLES = 12


def compute_predictions(study_directory: str, job_directory: str) -> dict[str, Any]:
    """Return each planned model's answers, from 0 to 100, to the queries on each network, with the bots' parameters."""
    study = load_study(study_directory)
    models = list(study.settings.analysis.models)
    models = models if len(models) > 1 else list(dict.fromkeys([*DEFAULT_MODELS, *models]))
    query_sets = list(_collect_queries(study).items())
    tables = []
    for (network, instructed), queries in query_sets[:MAX_PREDICTION_TABLES]:
        columns = [_predict_queries(model, network, dict(instructed), list(queries)) for model in models]
        rows = []
        for (query, text), *values in zip(queries.items(), *columns, strict=True):
            known = [value for value in values if value is not None]
            difference = max(known, default=0) - min(known, default=0)
            row = {"query": str(query), "text": text, "values": values, "difference": difference}
            rows.append(row | {"is_diagnostic": difference >= MIN_DIAGNOSTIC_POINTS})
        tables.append(
            {"network": ", ".join(map(_describe_link, network.links)), "numbers": dict(instructed), "rows": rows}
        )
    parameters = {name: value for model in models for name, value in Population(model, {}).agent.parameters.items()}
    summary = {"models": models, "parameters": parameters, "threshold": MIN_DIAGNOSTIC_POINTS}
    return summary | {"tables": tables, "omitted_count": len(query_sets) - len(tables)}


def run_bots(study_directory: str, job_directory: str, participant_count: int, model: str) -> None:
    """Send bots through the study, in a database of their own, and write their report."""
    directory = Path(job_directory)
    start_stage = _create_progress_reporter(directory)
    advance = start_stage("Bots are taking the study", participant_count)
    for path in directory.glob("bots.sqlite*"):
        path.unlink()
    database = f"sqlite:///{directory / 'bots.sqlite'}"
    simulate(study_directory, participant_count, model, database=database, advance=advance)
    start_stage("Fitting the models", 0)
    results = fit_study(study_directory, database=database, simulated=True, progress=start_stage)
    start_stage("Writing the report", 0)
    results.write(directory / "results")


def run_power_analysis(
    study_directory: str, job_directory: str, participant_count: int, model: str, study_count: int
) -> None:
    start_stage = _create_progress_reporter(Path(job_directory))
    start_stage("Simulating studies", 0)
    result = power(study_directory, participant_count, studies=study_count, model=model, progress=start_stage)
    start_stage("Writing the report", 0)
    result.write(Path(job_directory) / "results")


def _collect_queries(study: Study) -> dict[tuple[Network, tuple[tuple[str, float], ...]], dict[Query, str]]:
    """Map each network, with its instructed numbers, to its queries and their wording in the first domain."""
    query_sets: dict[Any, dict[Query, str]] = {}
    for instances in study.iter_possible_instances():
        for step, context in ((instance.step, instance.context) for instance in instances):
            for query in step.list_queries(context) if hasattr(step, "list_queries") else ():  # pyright: ignore[reportAttributeAccessIssue]
                queries = query_sets.setdefault((context.network, tuple(context.instructed.items())), {})
                if query not in queries:
                    queries[query] = _describe_query(query, context.describe_value)
    return query_sets


def _describe_link(link: Link) -> str:
    text = f"{' & '.join(link.causes)} {'⊣' if link.inhibits else '→'} {link.effect}"
    return f"{text} ({link.grade})" if link.grade else text


def _describe_query(query: Query, describe_value: Callable[..., str]) -> str:
    def format_terms(terms: Sequence[tuple[str, int]], separator: str = " and ") -> str:
        return separator.join(describe_value(role, value) for role, value in terms)

    parts = [format_terms(query.event)]
    if query.is_membership:
        return f"fitting the category, with {parts[0]}"
    parts += [f"given {format_terms(query.given, ' and given ')}"] if query.given else []
    parts += [f"after bringing about {format_terms(query.intervened)}"] if query.intervened else []
    parts += [f"with a mention of {describe_value(role, 1)}" for role in query.mentioned]
    return ", ".join(parts)


def _predict_queries(model: str, network: Network, instructed: dict[str, float], queries: list[Query]) -> list[Any]:
    """The predictions are None if `model` is not defined for `network` or for a kind of query."""
    try:
        bound, values = Population(model, instructed).agent.bind_network(network)
        return [100 * float(value) for value in bound.predict_answers(values, queries)[:, 0]]
    except InputError:
        return [None] * len(queries)


def _create_progress_reporter(directory: Path) -> Callable[[str, int], Callable[[int], None]]:
    lock = threading.Lock()

    def start_stage(label: str, total: int) -> Callable[[int], None]:
        progress = {"label": label, "completed": 0, "total": total, "pid": os.getpid()}

        def advance_stage(count: int) -> None:
            with lock:
                progress["completed"] += count
                (temporary := directory / f"{PROGRESS_FILE}.new").write_text(json.dumps(progress), "utf-8")
                temporary.replace(directory / PROGRESS_FILE)

        advance_stage(0)
        return advance_stage

    return start_stage
