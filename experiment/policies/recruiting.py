"""Recruiter settings: participant IDs, exits and bonuses."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from secrets import randbelow
from typing import Annotated, Literal
from urllib.parse import parse_qs, quote, urlsplit

from pydantic import Field

from ..config.base_model import ANY_CASE, ConfigModel, DisplayText, Identifier, ValidationIssues
from ..table_schema import COMPLETED

FULL: Literal["full"] = "full"
ID = "{id}"
MAX_TARGET = 10**7
Amount = Annotated[Decimal, Field(ge=0, le=10_000, decimal_places=2)]
MAX_VALUE_LENGTH = 200  # of a link parameter; a longer value is ignored before any pattern is applied
_PROLIFIC_ID = "[A-Za-z0-9]{24}"
_PROLIFIC_EMAIL_SUFFIX = r"@email\.prolific\.com?"
# What messages, spreadsheets and copying leave around an ID.
_SURROUNDING_CHARACTERS = " \t\r\n.,;:!?/\\*()[]<>\"'`\u2018\u2019\u201c\u201d"
_GENERIC_ID = r"[A-Za-z0-9][A-Za-z0-9_.@+\-]{0,99}"
# Unsubstituted placeholders. Accepting one as an ID would merge all its users into one participant.
_PLACEHOLDER = re.compile(r"x+|id|null|none|nan|undefined|survey_?code|prolific_?pid|participant_?id", re.IGNORECASE)


@dataclass(frozen=True)
class Preset:
    name: str = ""  # display name
    id_parameter: str | None = None
    placeholder: str = ""  # what the recruiter replaces with the ID, where it does not add the parameter itself
    also_kept: tuple[str, ...] = ()
    id_pattern: str = _GENERIC_ID
    typed_pattern: str | None = _GENERIC_ID  # for a manually entered ID; None if participants cannot know it
    code_url: str | None = None  # URL prefix for a completion code
    study_parameter: str | None = None  # holds the recruiter's ID for the study; payment lists are split by it


PRESETS = {
    "link": Preset(),
    "lab": Preset(),
    "prolific": Preset(
        "Prolific",
        "PROLIFIC_PID",
        "{{%PROLIFIC_PID%}}",
        ("STUDY_ID", "SESSION_ID"),
        id_pattern=_PROLIFIC_ID,
        typed_pattern=f"{_PROLIFIC_ID}({_PROLIFIC_EMAIL_SUFFIX})?",
        study_parameter="STUDY_ID",
        code_url="https://app.prolific.com/submissions/complete?cc=",
    ),
    "sona": Preset("SONA", "id", "%SURVEY_CODE%", id_pattern="[0-9]{2,12}", typed_pattern=None),
    "cloudresearch": Preset(
        "CloudResearch Connect", "participantId", also_kept=("assignmentId", "projectId"), study_parameter="projectId"
    ),
}


@dataclass(frozen=True)
class Exit:
    code: str | None = None
    url: str | None = None


class Exits(ConfigModel):
    """Each is a code to show, or an address to send people to, in which `{id}` becomes their ID."""

    completed: DisplayText | None = None
    """For those who reach the debrief."""
    declined: DisplayText | None = None
    """For those who do not consent."""
    failed_quiz: DisplayText | None = None
    """For those who miss the quiz's last attempt."""
    full: DisplayText | None = None
    """For those who arrive when the study is full or closed."""


class Bonuses(ConfigModel):
    """Amounts for the payment list, by outcome, on top of what the recruiter pays. Exclusion does not change them."""

    completed: Amount = Decimal(0)
    """For completing the study."""
    declined: Amount = Decimal(0)
    """For not consenting."""
    failed_quiz: Amount = Decimal(0)
    """For missing the quiz's last attempt."""


class Recruiting(ConfigModel):
    """Where participants come from, how many are needed, and how they leave."""

    recruiter: Annotated[Literal["link", "lab", "prolific", "sona", "cloudresearch"], ANY_CASE] = "link"
    """`link`, `lab`, `prolific`, `sona` or `cloudresearch`."""
    target: int | None = Field(default=None, ge=1, le=MAX_TARGET)
    """The study is full at this many usable completions. By default, it never is."""
    idle_minutes: float = Field(default=30, gt=0, le=100_000)
    """Someone who has not answered for this long gives up their place in a condition. They can still finish."""
    id_parameter: Identifier | None = None
    """The link's parameter that holds a person's ID, in place of the recruiter's usual one."""
    keep_parameters: list[Identifier] = Field(default_factory=list, max_length=10)
    """Other parameters of the link to put in the payment list, in place of the recruiter's usual ones."""
    exits: Exits = Field(default_factory=Exits)
    """Where each outcome leads."""
    bonus: Bonuses = Field(default_factory=Bonuses)
    """What each outcome earns."""

    @property
    def preset(self) -> Preset:
        return PRESETS[self.recruiter]

    @property
    def parameter(self) -> str | None:
        return self.id_parameter or self.preset.id_parameter

    @property
    def link_suffix(self) -> str:
        """The query string to append to the study's URL in the recruiter's settings."""
        if not self.preset.placeholder:
            return f"?{self.parameter}=THEIR_ID" if self.id_parameter and not self.preset.name else ""
        return f"?{self.parameter}={self.preset.placeholder}" + "".join(
            f"&{name}={{{{%{name}%}}}}" for name in self.preset.also_kept
        )

    def get_raw_id(self, query: str) -> str | None:
        """The ID as the link spells it. A recruiter may append its parameters to unfilled ones, so the last counts.

        An invalid value is returned only if there is no valid one.
        """
        values = _get_bounded_values(query, self.parameter) if self.parameter else []
        return next(filter(self.parse_id, reversed(values)), values[-1] if values else None)

    def parse_id(self, raw_id: str) -> str | None:
        """The normalised ID, or None if `raw_id` is truncated, a placeholder, or not in the recruiter's format."""
        text = normalize_id(raw_id)
        is_placeholder = _PLACEHOLDER.fullmatch(text) or text.lower() == str(self.parameter).lower()
        if is_placeholder or not re.fullmatch(self.preset.id_pattern, text):
            return None
        return text.lower() if self.recruiter == "prolific" else text

    def parse_recruiter_id(self, query: str) -> str | None:
        return self.parse_id(self.get_raw_id(query) or "")

    def generate_id(self) -> str:
        """A random valid ID, for a bot."""
        return f"{randbelow(10**12):012}".zfill(24 if self.recruiter == "prolific" else 0)

    def extract_parameters(self, query: str) -> dict[str, str]:
        names = list(self.keep_parameters or self.preset.also_kept)
        if (required := self.preset.study_parameter) and required.lower() not in map(str.lower, names):
            names.append(required)
        values = ((name, text) for name in names for text in _get_bounded_values(query, name))
        return {name: text for name, text in values if re.fullmatch(_GENERIC_ID, text)}

    def get_study_id(self, parameters: Mapping[str, str]) -> str | None:
        """The recruiter's ID for the study, among the `parameters` that `extract_parameters` returned."""
        by_name = {name.lower(): value for name, value in parameters.items()}
        return normalize_id(by_name.get((self.preset.study_parameter or "").lower(), "")).lower() or None

    def get_exit(self, outcome: str, recruiter_id: str | None) -> Exit:
        exit_value: str | None = getattr(self.exits, outcome, None)
        if not exit_value:
            return Exit()
        if not _is_url(exit_value):
            return Exit(exit_value, self.preset.code_url and self.preset.code_url + quote(exit_value, safe=""))
        if self.recruiter == "sona":  # SONA displays its completion URL with XXXX as the survey code
            exit_value = re.sub(r"(?i)(?<=survey_code=)[^&#]*", ID, exit_value)
        return Exit(
            next(iter(_get_query_values(urlsplit(exit_value).query, "cc")), None),
            exit_value.replace(ID, quote(recruiter_id or "")),
        )

    def iter_secrets(self) -> Iterator[tuple[str, str]]:
        """Yield `(secret, outcome)` for each code, URL or token that could be used to claim pay or credit."""
        for outcome, exit_value in self.exits:
            query = urlsplit(exit_value).query if exit_value and _is_url(exit_value) else ""
            for secret in filter(
                None, (exit_value, *_get_query_values(query, "cc"), *_get_query_values(query, "credit_token"))
            ):
                yield secret, outcome

    def validate_config(self) -> ValidationIssues:
        configured: Mapping[str, str] = {outcome: exit_value for outcome, exit_value in self.exits if exit_value}
        if self.preset.name and COMPLETED not in configured:
            yield (
                ["exits"],
                f"Add 'exits:' with 'completed:' under it: the code or address that {self.preset.name} gives.",
            )
        for outcome, exit_value in configured.items():
            if message := self._validate_exit(outcome, exit_value):
                yield ["exits", outcome], message
                return
        if self.recruiter == "sona":
            return  # SONA has one address, which grants credit, so it may serve any outcome
        completion_exit = self.get_exit(COMPLETED, None)
        for outcome in configured.keys() - {COMPLETED}:
            if self.preset.name and self.get_exit(outcome, None) == completion_exit:
                yield (
                    ["exits", outcome],
                    "This is the exit for completing, so these people would be paid as if they had.",
                )

    def _validate_exit(self, outcome: str, exit_value: str) -> str | None:
        if not re.fullmatch(r"(?i)https?://[\w.:-]+([/?#]\S*)?|[\w-]{1,100}", exit_value):
            return "This should be a code of letters and digits, or a whole address that starts with https://."
        if re.search(r"[{}]", exit_value.replace(ID, "")) and self.recruiter != "sona":
            return f"Only {ID} can be filled in here."
        if ID in exit_value and not self.parameter:
            return f"Nobody has an ID to put in place of {ID}. Set 'id_parameter:'."
        if self.recruiter == "sona" and outcome == COMPLETED and not re.search(r"(?i)survey_code=|\{id\}", exit_value):
            return "Paste SONA's client-side completion address, which holds webstudy_credit.aspx and survey_code=."
        return None


def normalize_id(raw_id: str) -> str:
    """`raw_id` without invisible characters, surrounding punctuation, or the domain of a Prolific email address."""
    text = unicodedata.normalize("NFKC", raw_id[:MAX_VALUE_LENGTH])
    text = "".join(character for character in text if unicodedata.category(character) != "Cf")
    return re.sub(f"(?i){_PROLIFIC_EMAIL_SUFFIX}$", "", text.strip(_SURROUNDING_CHARACTERS))


def _is_url(text: str) -> bool:
    return "://" in text


def _get_bounded_values(query: str, name: str) -> list[str]:
    return [value for value in _get_query_values(query, name) if len(value) <= MAX_VALUE_LENGTH]


def _get_query_values(query: str, name: str) -> list[str]:
    # A recruiter may append "?id=..." to a URL that already has a query string.
    parameters = parse_qs(query.replace("?", "&"))
    return [value.strip() for key, values in parameters.items() if key.lower() == name.lower() for value in values]
