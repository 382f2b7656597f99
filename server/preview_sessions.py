"""The sessions of a preview, which are derived from a cell and a position, and are never stored."""

from random import Random

from ..experiment import Study
from ..experiment.steps.base import FormData, Record
from ..experiment.study.session_state import SessionState


class PreviewSessions:
    """Keeps in memory only the answers on which a later screen depends. `cell` is an index into `study.cells`."""

    def __init__(self) -> None:
        self._previous_records: dict[tuple[str, int, int], Record | None] = {}  # by version, cell and position

    def find_state(self, study: Study, cell: int, position: int) -> SessionState | None:
        """Return the state at `position`, or None if `cell` or `position` is out of range."""
        if cell >= len(study.cells):
            return None
        start, record = create_preview_session(study, cell), self._previous_records.get((study.version, cell, position))
        return start.move_to(position, previous_record=record) if position < len(start.schedule["trials"]) else None

    def submit_form(self, state: SessionState, cell: int, form: FormData) -> SessionState:
        """Return the next state, or raise `InvalidResponseError`."""
        if state.ended:
            return state
        state = state.apply_response(state.parse_response(form))
        if state.needs_previous_record:
            self._previous_records[state.study.version, cell, state.position] = state.previous_record
        return state


def create_preview_session(study: Study, cell_index: int) -> SessionState:
    """Return the start of a session in the cell `cell_index`, which is the same for every call."""
    schedule = study.generate_schedule(study.cells[cell_index], Random(0))
    # Roles are not shuffled, so that the preview matches the study file.
    schedule["cast"] = {role: role for role in schedule["cast"]}
    for trial in schedule["trials"]:
        trial.get("round", {}).pop("cast", None)
    return SessionState(study, schedule)
