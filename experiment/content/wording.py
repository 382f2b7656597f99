"""The default messages for participants, and validation of a study's overrides."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from ..config.base_model import ValidationIssues
from ..config.yaml_document import YamlDocument
from ..errors import format_suggestion
from .grammar import list_allowed_placeholders
from .markdown import PLACEHOLDER
from .text_validation import validate_placeholders

RIGHT_TO_LEFT = frozenset({"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"})
# A replacement may omit these, because it can name the cases and the recruiter itself.
_OPTIONAL_PLACEHOLDERS = frozenset({"case", "cases", "recruiter"})
# A study may hide how many screens or attempts there are.
_OPTIONAL_TOTALS = frozenset({("rating_title", "count"), ("sample_title", "count"), ("quiz_limit", "attempts")})
_BEFORE_ASSIGNMENT = re.compile(
    r"welcome|resume|resume_notice|needs_script|offline_at_start|simulated|(start|id_).*"
    r"|(full|paused|erased|unknown_link|unavailable)(_title)?"
)
# Keys whose text is itself the value of a placeholder.
_PLACEHOLDER_VALUES = frozenset({"case", "cases", "high", "low", "normal", "value"})


def is_shown_before_assignment(key: str) -> bool:
    """Whether the message `key` can be shown to someone who has no condition."""
    return bool(_BEFORE_ASSIGNMENT.fullmatch(key))


def read_default_wording_file() -> str:
    """Return the shared wording file, followed by that of each step kind that has its own."""
    step_files = sorted(Path(__file__).parents[1].glob("steps/*/wording.yaml"))
    return "\n".join(path.read_text("utf-8") for path in (Path(__file__).with_name("wording.yaml"), *step_files))


@cache
def default_wording() -> Mapping[str, str]:
    """Return the default messages for participants.

    Returns
    -------
    mapping of str to str
        The English text for each wording key, with placeholders in braces.
    """
    return YamlDocument("wording.yaml", read_default_wording_file().encode()).data


def validate_wording(overrides: Mapping[str, object], general_placeholders: set[str]) -> ValidationIssues:
    """Yield (key path, message) pairs. `general_placeholders` are those that the materials define."""
    defaults = default_wording()
    for key, text in overrides.items():
        if key not in defaults:
            yield [key], f"There is no wording '{key}'. {format_suggestion(key, defaults, listed=False)}"
        elif not isinstance(text, str) or not text.strip():
            yield [key], f"'{key}' needs text. Put quotes around text that starts with a brace."
        else:
            yield from (([key], message) for message in _check_placeholders(key, text, general_placeholders))


def _check_placeholders(key: str, text: str, general_placeholders: set[str]) -> Iterator[str]:
    """`{other}` and `{other.absent}` count as one placeholder."""
    default = default_wording()[key]
    if is_shown_before_assignment(key) or key in _PLACEHOLDER_VALUES:
        general_placeholders = set()
    if messages := list(validate_placeholders(text, list_allowed_placeholders(default, general_placeholders))):
        yield from messages
        return
    for name in _list_base_names(default) - _list_base_names(text) - _OPTIONAL_PLACEHOLDERS:
        if (key, name) in _OPTIONAL_TOTALS:
            continue
        yield f"'{key}' needs {{{name}}}, which pennylab fills in. Its usual text is: {default}"


def _list_base_names(text: str) -> set[str]:
    return {name.partition(".")[0] for name in PLACEHOLDER.findall(text)}
