"""What the dashboard's pages share: rendering, and parsing of numbers."""

from collections.abc import Container
from typing import Any

from flask import abort, g, request

from ...experiment import Study
from ...experiment.content.stimulus_context import Cell
from ...experiment.study.rounds import ITEM_ROTATION, ITEM_SAMPLE
from ..pages.renderer import render_page
from ..participant_service import ParticipantService

STATUSES = {
    "in_progress": "In progress",
    "completed": "Completed",
    "declined": "Declined",
    "failed_quiz": "Failed the quiz",
}


def render_dashboard_page(name: str, service: ParticipantService, /, **variables: Any) -> str:
    shared = {"csrf": g.get("csrf"), "is_simulated": service.simulated, "statuses": STATUSES}
    return render_page(f"dashboard/{name}.html", service.fallback_study, "../", **shared, **variables)


def format_condition(study: Study, cell: Cell, factors: Container[str] | None = None) -> str:
    """Name `cell` by its levels of `factors`, or of all. A declared factor or an item list is named with its level."""
    named_factors = {*study.declared_factors, ITEM_SAMPLE, ITEM_ROTATION}
    labels = [
        f"{factor}: {cell[factor]}" if factor in named_factors else cell[factor]
        for factor, levels in study.factors.items()
        if len(levels) > 1 and (factors is None or factor in factors)
    ]
    return ", ".join(labels) or "Everyone"


def is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 10


def parse_number(parameter: str, noun: str = "participant") -> int:
    """The request's `parameter`, which numbers a `noun`. Anything else aborts with 404."""
    text = request.values.get(parameter, "")
    return int(text) if is_number(text) else abort(404, f"There is no such {noun}.")
