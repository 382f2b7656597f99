"""Words a study's networks, and the departures from its plan."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...experiment import Network
from ..common.text_format import format_list
from ..inference.plan_departures import Departure
from ..inference.study_analysis import StudyAnalysis

MAX_EXAMPLE_LABELS = 3


def describe_network(network: Network) -> str:
    """Return a clause such as "A and B each cause E"."""
    if not network.links:
        return f"no link among {format_list(network.variables)} was taught"
    clauses = []
    for effect in network.variables:
        for inhibits, verb in ((False, "cause"), (True, "prevent")):
            links = [link for link in network.get_incoming_links(effect) if link.inhibits == inhibits]
            causes = [
                link.causes[0] + (f" ({link.grade}ly)" if link.grade else "") for link in links if len(link.causes) == 1
            ]
            if causes:
                clauses.append(f"{format_list(causes)} {f'each {verb}' if len(causes) > 1 else f'{verb}s'} {effect}")
            clauses += [
                f"{format_list(link.causes)} together {verb} {effect}" for link in links if len(link.causes) > 1
            ]
    return ", and ".join(filter(None, [", ".join(clauses[:-1]), *clauses[-1:]]))


def describe_variables(labels: Mapping[str, Sequence[str]]) -> str:
    """Return a sentence on what the variables stood for, with a leading space, or "" if that is unknown."""
    if not labels:
        return ""
    if all(len(names) == 1 for names in labels.values()):
        return f" Here {format_list(f'{variable} is {names[0]}' for variable, names in labels.items())}."
    names = sorted({name for names in labels.values() for name in names})
    examples = format_list(names[:MAX_EXAMPLE_LABELS])
    return f" What each letter stood for varied between people; examples are {examples}."


def describe_plan_status(study: StudyAnalysis) -> Iterator[str]:
    """Yield a sentence if the plan was changed, and one if the analysis departs from it."""
    if study.plan.changed:
        changes = _format_departures(study.plan_changes, "{setting} is now {actual} (it was {expected})")
        yield f"The analysis plan was changed after the first participant began{f': {changes}' if changes else ''}."
    if departures := _format_departures(study.departures, "{setting} is {actual} (planned: {expected})"):
        yield f"This analysis departs from the plan: {departures}."


def _format_departures(departures: Sequence[Departure], template: str) -> str:
    return "; ".join(
        template.format(
            setting=each.setting,
            actual=_format_value(each.actual, each.expected),
            expected=_format_value(each.expected, each.actual),
        )
        for each in departures
    )


def _format_value(value: Any, other: Any = None) -> str:
    if value is True or other is True:
        return "on" if value else "off"
    if isinstance(value, float | int):
        return f"{value:g}"
    if isinstance(value, Mapping) and value:
        return format_list(f"{name}={_format_value(each)}" for name, each in value.items())
    if isinstance(value, tuple):
        return ":".join(map(_format_value, value))
    return (format_list(value) if isinstance(value, list) else str(value or "")) or "not set"
