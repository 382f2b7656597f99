"""The top level of study.yaml."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ..config.base_model import (
    ANY_CASE,
    CASE_INSENSITIVE_KEYS,
    ConfigModel,
    DisplayText,
    FactorLevels,
    Identifier,
    Identifiers,
    Verbatim,
    Wording,
)
from ..content.materials import Domain
from ..content.numbers import Numbers
from ..policies.analysis_plan import AnalysisPlan
from ..policies.recruiting import Recruiting
from ..steps import AnyStep
from .factor_schema import Combination, Factor, Items


class Picture(ConfigModel):
    """An image of your own, in place of the drawn diagram."""

    image: Verbatim
    """An image file in the study folder."""
    description: DisplayText
    """What it shows, for people who cannot see it."""
    only: FactorLevels = Field(default_factory=dict)
    """Use it only at these levels of the factors."""


class StudyFile(ConfigModel):
    """A study. Networks, domains, senses, orders and your own factors are crossed, and balanced."""

    title: DisplayText
    """Shown to participants."""
    network: str | None = None
    """The causal network, such as `YA -> X, YB -> X`."""
    networks: dict[Identifier, str] = Field(default_factory=dict, max_length=20)
    """In place of `network`: several, by name, as a between-subject factor."""
    steps: list[Annotated[AnyStep, Field(discriminator="kind")]] = Field(min_length=2, max_length=100)
    """What a participant goes through, in order. The last is the debrief."""
    counterbalance: list[Identifiers] = Field(default_factory=list, max_length=4)
    """Neighbouring steps, or groups of them, that come in every order: `[[example, pennies], ratings]`."""
    domains: dict[Identifier, Domain] = Field(default_factory=dict, max_length=50)
    """The materials, by name. Several make a between-subject factor. Needed unless items or levels have them."""
    numbers: Numbers | None = None
    """The base rates, strengths and backgrounds that participants are told."""
    factors: Annotated[dict[Identifier, Factor], CASE_INSENSITIVE_KEYS] = Field(default_factory=dict, max_length=8)
    """Your own factors, by name, between or within people."""
    items: Items | None = None
    """Short scenarios, of which each person meets many."""
    combinations: list[Combination] = Field(default_factory=list, max_length=200)
    """What depends on the levels of several factors at once."""
    senses: dict[Identifier, dict[Identifier, Identifier]] = Field(default_factory=dict, max_length=64)
    """Which value of each variable counts as 1, such as `{YA: high, YB: low, X: low}`. By default, all high."""
    shuffle_roles: bool = False
    """For each person, draw which variable plays which of two interchangeable roles, such as YA and YB."""
    diagrams: list[Picture] = Field(default_factory=list)
    """Images to show in place of the drawn diagram. The first that applies is used."""
    recruiting: Recruiting = Field(default_factory=Recruiting)
    """The recruiter, the target size and the exits."""
    analysis: AnalysisPlan = Field(default_factory=AnalysisPlan)
    """The analysis plan: exclusion rules, models and the primary test."""
    language: Annotated[str, Field(pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]+)*$")] = "en"
    """The language's code, such as `de` or `ar`."""
    direction: Annotated[Literal["ltr", "rtl"], ANY_CASE] | None = None
    """The direction of writing. By default, that of the language."""
    wording: Wording = Field(default_factory=dict)
    """Your words in place of pennylab's own. `pennylab wording` lists them."""
    wording_file: Verbatim | None = None
    """A YAML file in the study folder with more of them."""


def build_json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **StudyFile.model_json_schema()}
