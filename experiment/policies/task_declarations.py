"""What an analysis plan may name for each task. A step whose answers are fitted declares it in its analysis.yaml."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ruamel.yaml import YAML

DEFAULT_TASK = "ratings"


@dataclass(frozen=True)
class TaskDeclaration:
    kind: str  # of the step
    task: str
    tests: Sequence[str]  # the values of `primary_test`
    accounts: Mapping[str, Sequence[str]] = field(default_factory=dict)  # its own models, with their parameters
    # The lowest and highest value at which each of its parameters can be fixed: the accounts', and the responses'.
    parameters: Mapping[str, Sequence[float]] = field(default_factory=dict)

    def list_parameters(self, model_names: Collection[str]) -> list[str]:
        """List the parameters of the accounts in `model_names`, or of all if it has none, and of the responses."""
        selected = [name for name in self.accounts if name in model_names] or list(self.accounts)
        unused = {name for names in self.accounts.values() for name in names}
        unused -= {name for account in selected for name in self.accounts[account]}
        return [name for name in self.parameters if name not in unused]


TASK_DECLARATIONS = sorted(
    (
        TaskDeclaration(**YAML(typ="safe").load(path))
        for path in Path(__file__).parents[1].glob("steps/*/analysis.yaml")
    ),
    key=lambda declaration: (declaration.task != DEFAULT_TASK, declaration.task),
)


def select_declarations(kinds: Collection[str]) -> list[TaskDeclaration]:
    """Return the declarations of the step kinds in `kinds`."""
    return [declaration for declaration in TASK_DECLARATIONS if declaration.kind in kinds]
