"""A participant's position in their trial schedule, and the transition that each response causes."""

from dataclasses import dataclass, replace

from ..content.stimulus_context import StimulusContext
from ..steps.base import FOLLOWS, PREVIOUS, FormData, ParsedResponse, Record, Step, Trial
from ..table_schema import COMPLETED, IN_PROGRESS
from .study import Study, TrialSchedule


@dataclass(frozen=True)
class SessionState:
    study: Study
    schedule: TrialSchedule
    position: int = 0
    status: str = IN_PROGRESS
    accuracy_cents: int | None = None  # the accuracy bonus, set only once the session is completed
    previous_record: Record | None = None  # the latest one before `position`. It is loaded if `needs_previous_record`

    @property
    def trial(self) -> Trial:
        trial = self.schedule["trials"][self.position]
        return {**trial, PREVIOUS: self.previous_record} if self.previous_record and trial.get(FOLLOWS) else trial

    @property
    def needs_previous_record(self) -> bool:
        return bool(self.schedule["trials"][self.position].get(FOLLOWS))

    @property
    def step(self) -> Step:
        return self.study.get_trial_step(self.schedule, self.trial)

    @property
    def furthest_step(self) -> str:
        """The name of the last step reached. Review trials count as part of their quiz."""
        # A session that ended early never displayed the trial at `position`.
        last_displayed = self.position if self.status in (IN_PROGRESS, COMPLETED) else self.position - 1
        displayed = self.schedule["trials"][last_displayed::-1]
        latest = next(trial for trial in displayed if not trial.get("retry"))
        if "round" not in latest:
            return latest["step"]
        # An earlier round may have reached a later step.
        names = {trial["step"] for trial in displayed}
        return next(step.name for step in self.study.orders[self.schedule["cell"]["order"]][::-1] if step.name in names)

    @property
    def context(self) -> StimulusContext:
        return self.study.get_trial_context(self.schedule, self.trial)

    @property
    def ended(self) -> bool:
        return self.status != IN_PROGRESS

    @property
    def progress(self) -> float:
        """The completed fraction of the schedule, from 0 to 1. Retry trials are not counted."""
        counted = [not trial.get("retry") for trial in self.schedule["trials"]]
        return (sum(counted[: self.position + 1]) - 1) / (sum(counted) - 1)

    @property
    def notice(self) -> str:
        """The acknowledgement shown on the first screen after a passed quiz, and "" on every other screen."""
        if self.position == 0 or self.trial.get("retry") or self.status not in (IN_PROGRESS, COMPLETED):
            return ""
        return (
            self.context.format_message("quiz_passed")
            if "attempt" in self.schedule["trials"][self.position - 1]
            else ""
        )

    def parse_response(self, form: FormData) -> ParsedResponse:
        return self.step.parse_response(self.context, self.trial, form)

    def apply_response(self, answer: ParsedResponse) -> "SessionState":
        trials, position = self.schedule["trials"], self.position + 1 + answer.skip_count
        # Skip retry trials, unless the quiz was just failed or the current trial is a review before a retry.
        is_review = self.trial.get("retry") and "attempt" not in self.trial
        while not (answer.retry or is_review) and trials[position].get("retry"):
            position += 1
        return self.move_to(position, answer.final_status, answer.record)

    def move_to(
        self, position: int, final_status: str | None = None, previous_record: Record | None = None
    ) -> "SessionState":
        """Returns the state at `position`. Its status is `final_status` if given, or COMPLETED at the last trial."""
        status = final_status or (COMPLETED if position == len(self.schedule["trials"]) - 1 else IN_PROGRESS)
        return replace(self, position=position, status=status, previous_record=previous_record)
