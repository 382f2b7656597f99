import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

from pennylab.analysis.tasks import registry
from pennylab.experiment.policies.task_declarations import TASK_DECLARATIONS
from pennylab.experiment.steps import KINDS

ROOT = Path(__file__).parents[2] / "analysis"
TREES = {path.relative_to(ROOT): ast.parse(path.read_text("utf-8")) for path in ROOT.rglob("*.py")}


def list_imports(path):
    """Each module and name that the file imports, relative to `analysis`."""
    package = ".".join(["pennylab.analysis", *path.parts[:-1]])
    for node in ast.walk(TREES[path]):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((module.removeprefix("pennylab.analysis."), alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)


def test_the_sub_packages_have_no_import_cycle():
    graph = {}
    for path in TREES:
        package = Path(path.parts[0]).stem
        graph.setdefault(package, set()).update({module.split(".")[0] for module, _ in list_imports(path)} - {package})
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("data") < order.index("tasks") < order.index("inference") < order.index("report")


def test_the_report_imports_no_statistical_function():
    imports = {item for path in TREES if path.parts[0] in ("report", "presentation") for item in list_imports(path)}
    names = {name for module, name in imports if module.startswith(("statistics", "scipy"))}
    assert names == {"SIGNIFICANCE", "MIN_CORRELATION_SIZE", "Estimate", "Panel", "VerdictOutcome"}


def test_no_code_outside_a_task_compares_with_its_name():
    comparisons = [
        (str(path), node)
        for path, tree in TREES.items()
        if path.parts[0] not in ("tasks", "data")
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare)
    ]
    literals = {
        (path, child.value)
        for path, node in comparisons
        for child in ast.walk(node)
        if isinstance(child, ast.Constant) and isinstance(child.value, str)
    }
    assert literals and not {(path, value) for path, value in literals if value in registry.TASKS}


def test_each_step_declares_exactly_its_tasks_tests_accounts_and_parameters():
    assert {declaration.task for declaration in TASK_DECLARATIONS} == set(registry.SIMULATED_TASKS)
    for declaration in TASK_DECLARATIONS:
        task = registry.TASKS[declaration.task]
        assert KINDS[declaration.kind].table.name == task.name
        tests = {test.name for test in task.primary_tests} | ({"vary"} if task.fits_conditions else set())
        assert set(declaration.tests) == tests
        assert declaration.accounts == {each.name: [p.name for p in each.parameters] for each in task.accounts}
        owners = [*task.accounts, *filter(None, [task.response_model])]
        limits = {p.name: list(p.limits or (p.low, p.high)) for owner in owners for p in owner.parameters}
        assert declaration.parameters == limits
