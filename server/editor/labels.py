"""The plain words that forms and messages use in place of the names of settings."""

import re
from functools import cache
from pathlib import Path

from ...experiment.config.yaml_document import YamlDocument
from ...experiment.content.markdown import capitalize_sentence

# Messages of `check` that tell their reader how to write YAML, with what they say in a form instead.
_REWRITES = [
    (r"^The setting '[^']*' is missing here\. Add it\.$", "Fill this in."),
    (r"^(?:Entry \d+|'[^']*') is empty\.$", "Fill this in."),
    (r"^'levels' should have at least 2 .*", "Add at least two levels."),
    (r"^(?:Entry \d+|'[^']*') should have at least (\d+) items?.*", r"Add at least \1."),
    (r"^(?:Entry \d+|'[^']*') should", "This should"),
    (r"^A mechanism is missing\. Add '(.+?):'.*", r"The mechanism of \1 is missing."),
    (r"^This has no materials\..*", "Some materials are missing. Write them under Materials."),
    (r"^The variable (\w+) is missing here\. Add '\w+:' with (.*)", r"The variable \1 needs \2"),
    (r"^Give either 'network:'.*", "Draw a network."),
    (r"^The network is empty\..*", "Add a variable."),
    (r"Add 'text:' or 'file:'\.", "Write them under Text."),
    (r"Add 'show_unknown: false' to the step\.", "Turn off “List unknown variables”."),
    (r", such as 'id: [\w-]+'", ", under “Name in the data”"),
    (r"'- kind: ([\w-]+)'", r"the \1"),
    (r"'show_intro: false' hides", "“Opening screen” is off, which hides"),
    (r"^List at least two steps or groups.*", "Use at least two groups."),
    (r" in 'steps:', each named once", ""),
]
_YAML_EXAMPLE = re.compile(r"(?:, such as|:) `(?:\{[^`]*: |\[|- )[^`]*`")
_SETTING = re.compile(r"'([a-z_]+):(?: ([^']+))?'")


@cache
def _load_hints() -> dict[str, dict[str, str]]:
    path = Path(__file__).with_name("labels.yaml")
    return YamlDocument(path.name, path.read_bytes()).data


def get_hints(name: str, model: str = "") -> dict[str, str]:
    """Return the entry of labels.yaml for the setting `name` of `model`."""
    hints = _load_hints()
    return hints.get(f"{model}.{name}") or hints.get(name) or {}


def format_name(name: str) -> str:
    return capitalize_sentence(re.sub(r"[_-]", " ", name))


def get_label(name: str, model: str = "") -> str:
    return get_hints(name, model).get("label") or format_name(name)


def get_option_label(name: str, option: str) -> str:
    """Return the label of one value of the setting `name`."""
    return _load_hints().get(f"{name} options", {}).get(option) or format_name(option)


def simplify_description(description: str) -> str:
    """Return a description from the schema without its examples in YAML notation."""
    return _YAML_EXAMPLE.sub("", description).replace("If false,", "If off,")


def rewrite_message(message: str) -> str:
    """Return a message of `check` without its YAML notation."""
    for pattern, replacement in _REWRITES:
        message = re.sub(pattern, replacement, message)
    return _SETTING.sub(lambda match: f"“{get_label(match[1])}”" + (f" set to {match[2]}" if match[2] else ""), message)
