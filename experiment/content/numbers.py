"""Instructed numbers: the base rates, strengths and backgrounds that a study states to its participants."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Annotated

from pydantic import BeforeValidator, Field, WithJsonSchema
from pydantic_core import PydanticCustomError

from ..causal.network import Link, Network
from ..config.base_model import ConfigModel, Identifier
from ..errors import InputError

ALL_KEY = "*"  # stands for every variable or link that has no entry of its own
PARAMETERS = ("base_rate", "strength", "background")
Subject = str | Link  # a variable, or a link


def _parse_probability(value: object) -> float:
    text = str(value).strip().replace(",", ".")
    with suppress(ArithmeticError, ValueError):
        probability = float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
        if 0 <= probability <= 1:
            return abs(probability)
    raise PydanticCustomError("probability", "Input should be a probability from 0 to 1, such as 0.2 or 20%")


Probability = Annotated[float, BeforeValidator(_parse_probability), WithJsonSchema({"type": ["string", "number"]})]
Probabilities = Annotated[
    dict[Identifier, Probability],
    BeforeValidator(lambda value: {ALL_KEY: value} if isinstance(value, str | int | float) else value),
    WithJsonSchema({"type": ["string", "number", "object"], "additionalProperties": {"type": ["string", "number"]}}),
]


class Numbers(ConfigModel):
    """The probabilities that participants are told, each as `0.2` or `20%`. A single number stands for all."""

    base_rate: Probabilities = Field(default_factory=dict)
    """How often each variable that has no cause is present, such as `{A: 20%}`."""
    strength: Probabilities = Field(default_factory=dict)
    """How often each link works when its cause is present, such as `{A -> E: 90%}`."""
    background: Probabilities = Field(default_factory=dict)
    """How often each effect is present without any of its causes, such as `{E: 0}`."""
    show_in_diagram: bool = True
    """Write the numbers in the diagram too."""

    def iter_entries(self) -> Iterator[tuple[str, str, float]]:
        """Yield (parameter, key, probability) for each entry."""
        for parameter in PARAMETERS:
            yield from ((parameter, key, value) for key, value in getattr(self, parameter).items())


@lru_cache(maxsize=4096)
def find_subjects(parameter: str, key: str, network: Network) -> tuple[Subject, ...]:
    """Return the variables or links of `network` to which the entry `key` under `parameter` applies."""
    candidates: tuple[Subject, ...] = network.links
    if parameter != "strength":
        candidates = tuple(name for name in network.variables if (name in network.roots) == (parameter == "base_rate"))
    if key == ALL_KEY:
        return candidates
    try:
        if parameter == "strength" and len(Network.parse(key).links) != 1:
            return ()
        subject = network.find_link(key) if parameter == "strength" else network.find_variable(key)
    except InputError:
        return ()
    return (subject,) if subject in candidates else ()


def resolve_numbers(layers: Iterable[Numbers], network: Network) -> dict[Subject, float]:
    """Return the probability of each variable and link of `network` that has one. Later `layers` take precedence."""
    stated: dict[Subject, float] = {}
    for numbers in layers:
        for parameter, key, probability in sorted(numbers.iter_entries(), key=lambda entry: entry[1] != ALL_KEY):
            stated |= dict.fromkeys(find_subjects(parameter, key, network), probability)
    return {subject: stated[subject] for subject in (*network.variables, *network.links) if subject in stated}


def get_parameter(subject: Subject, network: Network) -> str:
    """Return the member of PARAMETERS that `subject` has."""
    if isinstance(subject, Link):
        return "strength"
    return "base_rate" if subject in network.roots else "background"


def format_parameter_name(subject: Subject, network: Network) -> str:
    """Return the name that the analysis uses, such as `strength[A->E]`. Links of one grade share a name."""
    index = (subject.grade or subject) if isinstance(subject, Link) else subject
    return f"{get_parameter(subject, network)}[{index}]"


def format_number_placeholder(subject: Subject, network: Network) -> str:
    """Return the placeholder's name, such as `A.base_rate` or `A.strength_on_E`."""
    if isinstance(subject, Link):
        return f"{'_'.join(subject.causes)}.strength_on_{subject.effect}"
    return f"{subject}.{get_parameter(subject, network)}"


def format_percentage(probability: float) -> str:
    """Return `probability` out of 100, without a percent sign."""
    return f"{100 * probability:.10g}"


def format_instructed(instructed: Mapping[str, float]) -> str:
    """Return `instructed` in the syntax of `--set`."""
    return ",".join(f"{name}={probability:.12g}" for name, probability in instructed.items())
