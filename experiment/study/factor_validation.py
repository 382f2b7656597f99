"""Validates the structure of `factors:` and `items:`: their names, the steps that they repeat, and their sizes."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import combinations
from unicodedata import normalize

from ..causal.network import NAME
from ..config.base_model import ValidationIssues
from ..config.yaml_document import KeyPath
from ..content.stimulus_context import ITEM
from ..errors import format_suggestion
from ..steps.base import find_duplicates
from .context_factory import BUILT_IN_FACTORS
from .design_columns import INSTRUCTED, ROLES
from .factor_schema import Items
from .rounds import ITEM_ROTATION, ITEM_SAMPLE, cross_levels
from .row_builder import list_fixed_columns
from .study import Study

MAX_WITHIN_COMBINATIONS = 48
MAX_VARIANTS = 5000
_NUMBER = re.compile(r"[0-9]++(?:\.[0-9]++)?")
_LEVEL_SEPARATORS = re.compile(r"[,=\[\]\n]")  # of `--set "chain_length[pace=fast]=4"`


def validate_factors(study: Study) -> ValidationIssues:
    """Yield the issues that make the rounds impossible to plan. The networks and `counterbalance` must be valid."""
    yield from _validate_names(study)
    if issues := list(_validate_repetitions(study)) or list(_validate_size(study)):
        yield from issues
    elif study.settings.items:
        yield from list(_validate_item_levels(study, study.settings.items)) or _validate_sample(
            study, study.settings.items
        )


def _validate_names(study: Study) -> ValidationIssues:
    settings = study.settings
    variables = {name.lower() for network in study.networks.values() for name in network.variables}
    reserved = {*BUILT_IN_FACTORS, ITEM, INSTRUCTED, ROLES, ITEM_SAMPLE, ITEM_ROTATION, "condition"}
    reserved |= list_fixed_columns(study) | {block.order_factor for block in study.rounds.blocks}
    for name, factor in settings.factors.items():
        if not NAME.fullmatch(name):
            yield ["factors", name], f"A factor's name is one word, such as time_limit, but this is '{name}'."
        elif name in reserved or name in variables:
            owner = "a variable has that name" if name in variables else "the data tables use that name"
            yield ["factors", name], f"A factor cannot be called '{name}', because {owner}. Rename it."
        for level in factor.levels:
            if _LEVEL_SEPARATORS.search(level):
                yield ["factors", name, "levels", level], f"The level name '{level}' cannot contain , = [ or ]."
        yield from _validate_distinct_names(factor.levels, ["factors", name, "levels"])
    yield from _validate_distinct_names(study.items, ["items", "scenarios"])
    for column, is_used in ((ITEM, study.items), (INSTRUCTED, study.has_numbers), (ROLES, study.items)):
        if is_used and column in variables:
            yield ["network"], f"A variable cannot be called '{column}', which the data tables use. Rename it."


def _validate_distinct_names(names: Iterable[str], key_path: KeyPath) -> ValidationIssues:
    """The analysis merges names that differ only in case, width or a final period. R and spreadsheets parse numbers."""
    name_by_key: dict[str | float, str] = {}
    for name in names:
        key = normalize("NFKC", name).casefold().removesuffix(".")
        if (other := name_by_key.setdefault(float(key) if _NUMBER.fullmatch(key) else key, name)) != name:
            yield [*key_path, name], f"'{name}' and '{other}' would be read as one name in the data. Rename one."


def _validate_repetitions(study: Study) -> ValidationIssues:
    settings = study.settings
    repetitions: list[tuple[KeyPath, list[str]]] = []
    order_by_steps: dict[frozenset[str], tuple[str, str]] = {}
    for name, factor in settings.factors.items():
        if factor.varies == "between":
            for setting in {"repeat", "order"} & factor.model_fields_set:
                yield (
                    ["factors", name, setting],
                    f"'{setting}' is for a factor within people. Add 'varies: within', or remove it.",
                )
        elif not factor.repeat:
            yield ["factors", name], "Say which steps come once for each level, such as 'repeat: [ratings]'."
        else:
            repetitions.append((["factors", name, "repeat"], factor.repeat))
            other, order = order_by_steps.setdefault(frozenset(factor.repeat), (name, factor.order))
            if order != factor.order:
                yield (
                    ["factors", name, "order"],
                    f"{other} and {name} repeat the same steps, so their levels are crossed and share one order. "
                    f"Give both 'order: {order}' or both 'order: {factor.order}'.",
                )
    if settings.items:
        repetitions.append((["items", "repeat"], settings.items.repeat))
    for key_path, names in repetitions:
        yield from _validate_repeated_steps(study, key_path, names)
    for (first_path, first), (key_path, second) in combinations(repetitions, 2):
        shared = set(first) & set(second)
        if shared and shared not in (set(first), set(second)):
            yield (
                key_path,
                f"These steps partly overlap those that {first_path[-2]} repeats. Make one list contain the other.",
            )


def _validate_repeated_steps(study: Study, key_path: KeyPath, names: Sequence[str]) -> ValidationIssues:
    repeatable = [name for name, step in study.steps.items() if step.kind not in ("consent", "debrief")]
    issues = list(find_duplicates(names, "step", key_path))
    issues += [
        ([*key_path, index], f"There is no step '{name}' to repeat. {format_suggestion(name, repeatable)}")
        for index, name in enumerate(names)
        if name not in repeatable
    ]
    yield from issues
    for steps in () if issues else study.orders.values():
        indexes = [index for index, step in enumerate(steps) if step.name in names]
        if skipped := [step.name for step in steps[indexes[0] : indexes[-1]] if step.name not in names]:
            yield key_path, f"The repeated steps must be neighbours in every order, but '{skipped[0]}' is between them."
            return


def _validate_size(study: Study) -> ValidationIssues:
    within_count = math.prod(map(len, study.within_factors.values()))
    count = within_count * math.prod(map(len, study.between_factors.values())) * max(1, len(study.items))
    if within_count > MAX_WITHIN_COMBINATIONS:
        yield (
            ["factors"],
            f"The factors within people cross to {within_count} combinations. The limit is {MAX_WITHIN_COMBINATIONS}.",
        )
    elif count > MAX_VARIANTS and (study.items or study.within_factors):
        yield (
            ["items" if study.items else "factors"],
            f"The factors and items cross to {count} variants of the materials. The limit is {MAX_VARIANTS}.",
        )


def _validate_item_levels(study: Study, items: Items) -> ValidationIssues:
    if not items.scenarios:
        yield ["items"], "Give the items, in a table with 'file: items.csv', or under 'scenarios:'."
    enclosing = study.rounds.enclosing_factors
    fixed = {factor for item in items.scenarios.values() for factor in item.levels} & enclosing.keys()
    for name, item in items.scenarios.items():
        key_path = ["items", "scenarios", name, "levels"]
        for factor, level in item.levels.items():
            if factor not in enclosing:
                yield (
                    [*key_path, factor],
                    "An item can have a level only of a factor that varies within people and repeats the items' steps. "
                    + format_suggestion(factor, enclosing),
                )
            elif level not in enclosing[factor]:
                suggestion = format_suggestion(level, enclosing[factor])
                yield [*key_path, factor], f"{factor} has no level '{level}'. {suggestion}"
        for factor in fixed - item.levels.keys():
            yield [*key_path, factor], f"Other items have a level of {factor}, so '{name}' needs one too."


def _validate_sample(study: Study, items: Items) -> ValidationIssues:
    planner, per_person = study.rounds, items.per_person
    item_levels = [item.levels for item in items.scenarios.values()]
    for levels in cross_levels({factor: planner.enclosing_factors[factor] for factor in item_levels[0]}):
        if levels not in item_levels:
            missing = ", ".join(f"{factor}={level}" for factor, level in levels.items())
            yield ["items"], f"No item has {missing}, so nobody would meet that level."
            return
    sizes = [len(stratum) for stratum in planner.strata]
    if per_person and per_person > len(items.scenarios):
        yield ["items", "per_person"], f"per_person is {per_person}, but there are only {len(items.scenarios)} items."
    elif per_person and len(set(sizes)) > 1:
        yield ["items", "per_person"], f"A balanced sample needs equally many items at each level, but has {sizes}."
    elif per_person and per_person % len(sizes):
        yield ["items", "per_person"], f"per_person must be a multiple of {len(sizes)}, the number of items' levels."
    elif (per_person // len(sizes) if per_person else min(sizes)) < len(planner.rotated_levels):
        yield (
            ["items", "per_person"],
            f"Each person needs at least {len(planner.rotated_levels) * len(sizes)} items, one for each level. "
            "Use more, or add 'at_every_level: true'.",
        )
