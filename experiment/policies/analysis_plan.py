"""The analysis plan: exclusion rules, models to fit, their settings and the primary test."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from pydantic import BeforeValidator, Field

from ..config.base_model import ANY_CASE, ConfigModel, Identifier, ValidationIssues
from ..errors import format_suggestion
from .quality_metrics import FLAGS, Flag, QualityMetrics
from .task_declarations import TASK_DECLARATIONS, select_declarations

# Only built-in models are allowed, because a study file must never cause code to be run.
MODEL_NAMES = (
    "normative",
    "sampler",
    "sampler-poisson",
    "sampler-conditional",
    "prototype-mixture",
    "bayesian-sampler",
    "neglect",
    "beta-q",
    "shared-disabler",
    "doing-as-seeing",
)
# The lowest and highest value at which each parameter of the built-in models can be fixed.
PARAMETER_LIMITS: dict[str, tuple[float, float]] = {
    **dict.fromkeys(("base_rate", "strength", "background", "start_bias", "prototype_weight", "disabler_rate"), (0, 1)),
    **dict.fromkeys(("neglect_prediction", "neglect_diagnosis"), (0, 1)),
    "chain_length": (1, 1_000_000),
    "scale": (0, 1e6),
    "response_slope": (0.01, 100),
    "agreement": (-10, 10),
    "beta": (0, 1000),
    "noise": (0, 100),
    **{name: (low, high) for each in TASK_DECLARATIONS for name, (low, high) in each.parameters.items()},
}
_SAMPLERS = ("sampler", "sampler-poisson", "sampler-conditional", "bayesian-sampler")
# The models or response models that have each parameter. A task declares its own.
PARAMETER_OWNERS = {
    **dict.fromkeys(("base_rate", "strength", "background"), MODEL_NAMES),
    "chain_length": _SAMPLERS,
    "start_bias": (*_SAMPLERS, "prototype-mixture"),
    "prototype_weight": ("prototype-mixture",),
    "disabler_rate": ("shared-disabler",),
    "agreement": ("beta-q",),
    **dict.fromkeys(("neglect_prediction", "neglect_diagnosis"), ("neglect",)),
    **dict.fromkeys(("beta", "noise"), ("bayesian-sampler",)),
    "scale": ("scale",),
    "response_slope": ("log-odds",),
}
DEFAULT_MODELS = ("normative", "sampler")
MAX_ALPHA = 0.25
ResponseModelName = Literal["scale", "none", "log-odds"]
PRIMARY_TESTS = tuple(dict.fromkeys(test for each in TASK_DECLARATIONS for test in each.tests))
_STEP_KINDS = {each.task: each.kind for each in TASK_DECLARATIONS}
_ACCOUNT_KINDS = {name: each.kind for each in TASK_DECLARATIONS for name in each.accounts}
if TYPE_CHECKING:
    PrimaryTest: TypeAlias = str
    PrimaryTask: TypeAlias = str
else:
    PrimaryTest, PrimaryTask = Literal[PRIMARY_TESTS], Literal[tuple(_STEP_KINDS)]
_SPLIT_AT_COMMAS = BeforeValidator(
    lambda value: [part.strip() for part in value.split(",")] if isinstance(value, str) else value,
    json_schema_input_type=list[str] | str,
)


class AnalysisPlan(ConfigModel):
    """Stored with each version of the study. The one served last applies to everyone."""

    models: Annotated[list[Annotated[str, ANY_CASE]], _SPLIT_AT_COMMAS] = Field(default_factory=list)
    """The models to fit, by name. By default, `normative` and `sampler`, and all of a task's own accounts."""
    primary_test: Annotated[PrimaryTest, ANY_CASE] | None = None
    """The question that the report puts first."""
    primary_task: Annotated[PrimaryTask, ANY_CASE] | None = None
    """The task that the primary test is on, if several have it. `comparisons` are forced choices."""
    alpha: float | None = Field(default=None, gt=0, le=MAX_ALPHA)
    """The significance level of every test. By default, 0.05."""
    smallest_effect: float | None = Field(default=None, gt=0, lt=100)
    """The smallest Markov violation of interest, in points out of 100. For pennies, 5 points are a phi of 0.05."""
    response_model: Annotated[ResponseModelName, ANY_CASE] | None = None
    """How a belief becomes a rating in the fits: `scale` (the default), `none` or `log-odds`."""
    fix: dict[Identifier, Annotated[float, Field(allow_inf_nan=False)]] = Field(default_factory=dict)
    """Parameters to hold at a value, such as `{scale: 100}`."""
    by: Annotated[list[Identifier], _SPLIT_AT_COMMAS] = Field(default_factory=list)
    """The factors whose main effects and interactions are tested."""
    vary: dict[Identifier, Identifier] = Field(default_factory=dict)
    """Parameters to fit for each level of a factor, such as `{chain_length: pace}`."""
    hierarchical: bool = False
    """Also fit the models hierarchically."""
    prior: dict[Identifier, Annotated[str, Field(pattern=r"^[^:,=]+(:[^:,=]+){1,2}$")]] = Field(default_factory=dict)
    """Priors of the hierarchical fit, as for `--prior`, such as `{chain_length: "4:30"}`."""
    exclude: Annotated[list[Annotated[Flag, ANY_CASE]], _SPLIT_AT_COMMAS] = Field(default_factory=list)
    """Exclude people with any of these flags: `speeding`, `flat`, `failed_check`, `automation`, `timeouts`."""
    min_minutes: float | None = Field(default=None, gt=0, le=1000)
    """Exclude people who took less time than this."""
    max_minutes: float | None = Field(default=None, gt=0, le=100_000)
    """Exclude people who took more time than this."""
    max_failed_checks: int | None = Field(default=None, ge=0)
    """Exclude people who failed more attention checks than this."""
    max_quiz_attempts: int | None = Field(default=None, ge=1)
    """Exclude people who needed more attempts at a quiz than this."""

    def build_exclusion_rules(self) -> dict[str, Callable[[QualityMetrics], bool]]:
        """Map the description of each exclusion rule to a predicate that is true if the rule is violated."""
        rules = {
            description: _build_flag_predicate(flag) for flag, description in FLAGS.items() if flag in self.exclude
        }
        if (min_minutes := self.min_minutes) is not None:
            rules[f"less than {min_minutes:g} min taken"] = lambda metrics: metrics.minutes < min_minutes
        if (max_minutes := self.max_minutes) is not None:
            rules[f"more than {max_minutes:g} min taken"] = lambda metrics: metrics.minutes > max_minutes
        if (checks := self.max_failed_checks) is not None:
            rules[f"more than {checks} of the attention checks failed"] = lambda metrics: metrics.failed_checks > checks
        if (attempts := self.max_quiz_attempts) is not None:
            rules[f"quiz not passed by attempt {attempts}"] = lambda metrics: metrics.quiz_attempts > attempts
        return rules

    def get_exclusion_reason(self, metrics: QualityMetrics) -> str | None:
        violated = [
            description for description, is_violated in self.build_exclusion_rules().items() if is_violated(metrics)
        ]
        return f"By rule: {'; '.join(violated)}" if violated else None

    def to_version_columns(self, kinds: Collection[str]) -> dict[str, object]:
        """Return the plan's columns of the versions table. `kinds` are the study's step kinds."""
        return {
            "models": ",".join(self.models) or None,
            "primary_test": self.primary_test,
            "primary_task": self.primary_test
            and (self.primary_task or next(iter(self._list_testable_tasks(kinds)), None)),
            "exclusion_rules": "; ".join(self.build_exclusion_rules()) or None,
            "alpha": self.alpha,
            "smallest_effect": self.smallest_effect,
            "response_model": self.response_model,
            "fix": ",".join(f"{name}={value!r}" for name, value in sorted(self.fix.items())) or None,
            "by": ",".join(self.by) or None,
            "vary": ",".join(f"{name}={factor}" for name, factor in sorted(self.vary.items())) or None,
            "hierarchical": self.hierarchical or None,
            "prior": ",".join(f"{name}={text}" for name, text in sorted(self.prior.items())) or None,
        }

    def validate_config(self, kinds: Collection[str], factors: Collection[str] | None = None) -> ValidationIssues:
        """`kinds` are the study's step kinds, and `factors` the columns that `by` and `vary` may name."""
        yield from self._validate_parameters(kinds)
        if factors is not None:
            paths = [(["by", index], name) for index, name in enumerate(self.by)]
            for path, name in [*paths, *((["vary", parameter], name) for parameter, name in self.vary.items())]:
                if name not in factors:
                    yield path, f"The study has no factor '{name}'. {format_suggestion(name, factors)}"
        if self.prior and not self.hierarchical:
            yield ["prior"], "Priors apply only to a hierarchical fit. Add 'hierarchical: true'."
        if self.primary_test == "vary" and len(self.vary) != 1:
            yield ["primary_test"], "This test needs exactly one entry in 'vary:', such as 'chain_length: pace'."
        for index, name in enumerate(self.models):
            if name in _ACCOUNT_KINDS and _ACCOUNT_KINDS[name] not in kinds:
                yield ["models", index], f"The model '{name}' needs a step of the kind {_ACCOUNT_KINDS[name]}."
            elif name not in (known_names := list_model_names(kinds)):
                yield ["models", index], f"There is no model '{name}'. {format_suggestion(name, known_names)}"
            elif name in self.models[:index]:
                yield ["models", index], f"The model '{name}' is there twice. Remove one."
        if self.primary_test == "sampler" and not {"normative", "sampler"} <= set(self._list_network_models()):
            yield ["models"], "The primary test compares 'sampler' with 'normative', so name both."
        tasks = self._list_testable_tasks(kinds)
        if self.primary_task and not self.primary_test:
            yield ["primary_task"], "Add 'primary_test:', to say what is tested on this task."
        elif self.primary_task and (kind := _STEP_KINDS[self.primary_task]) not in kinds:
            yield ["primary_task"], f"The study has no {kind} step."
        elif self.primary_task and self.primary_task not in tasks:
            yield ["primary_task"], f"The task {self.primary_task} has no test '{self.primary_test}'."
        elif self.primary_test and not tasks:
            yield ["primary_test"], f"No step of the study has the test '{self.primary_test}'."
        elif not self.primary_task and len(tasks) > 1:
            options = " or ".join(f"'primary_task: {task}'" for task in tasks)
            yield ["primary_test"], f"Say which step this test is on, with {options}."
        if self.min_minutes and self.max_minutes and self.min_minutes >= self.max_minutes:
            yield ["max_minutes"], "max_minutes must be above min_minutes, or everyone is excluded."
        if "attention" not in kinds and ("failed_check" in self.exclude or self.max_failed_checks is not None):
            yield [], "A rule is about attention checks, but the study has no attention step."

    def _list_testable_tasks(self, kinds: Collection[str]) -> list[str]:
        return [each.task for each in select_declarations(kinds) if self.primary_test in each.tests]

    def _list_network_models(self) -> Sequence[str]:
        """List the models of the tasks that have no accounts of their own."""
        return [name for name in self.models if name in MODEL_NAMES] or DEFAULT_MODELS

    def _validate_parameters(self, kinds: Collection[str]) -> ValidationIssues:
        declarations = select_declarations(kinds)
        available = {name for each in declarations for name in each.list_parameters(self.models)}
        if not (declarations and all(each.accounts for each in declarations)):
            selected = {*self._list_network_models(), self.response_model or "scale"}
            available |= {name for name, owners in PARAMETER_OWNERS.items() if selected.intersection(owners)}
        for setting, names in (("fix", self.fix), ("vary", self.vary)):
            for name in names:
                base_name = re.sub(r"\[[^][,]+\]$", "", name)
                if base_name not in PARAMETER_LIMITS:
                    yield (
                        [setting, name],
                        f"There is no parameter '{name}'. {format_suggestion(name, PARAMETER_LIMITS)}",
                    )
                    continue
                if base_name not in available:
                    owners = PARAMETER_OWNERS.get(base_name) or _list_task_owners(base_name)
                    yield [setting, name], f"None of the plan's models has {name}. It belongs to {', '.join(owners)}."
                low, high = PARAMETER_LIMITS[base_name]
                if setting == "fix" and not low <= self.fix[name] <= high:
                    yield [setting, name], f"{name} must be from {low:g} to {high:g}, got {self.fix[name]:g}."
                if setting == "vary" and name in self.fix:
                    yield [setting, name], f"{name} is in 'fix:', so it cannot also vary."


def list_model_names(kinds: Collection[str]) -> list[str]:
    """List the models that the plan of a study with the step kinds `kinds` may name."""
    return [*MODEL_NAMES, *(name for name, kind in _ACCOUNT_KINDS.items() if kind in kinds)]


def _list_task_owners(parameter: str) -> list[str]:
    """List the accounts that have `parameter`, or else the steps whose responses have it."""
    accounts = [name for each in TASK_DECLARATIONS for name, own in each.accounts.items() if parameter in own]
    return accounts or [f"a {each.kind} step" for each in TASK_DECLARATIONS if parameter in each.parameters]


def _build_flag_predicate(flag: Flag) -> Callable[[QualityMetrics], bool]:
    return lambda metrics: flag in metrics.flags
