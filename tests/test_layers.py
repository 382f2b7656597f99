"""Checks the import graph of the source, including imports inside functions and under TYPE_CHECKING."""

import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Lowest first. A sub-package imports only from those before it.
LAYERS = {
    "": "experiment migrations analysis server workflows cli",
    "experiment": "causal config content policies steps study",
    "server": "storage pages exports",
    "analysis": "common models data statistics fitting submodels presentation tasks simulation inference report",
}


@pytest.fixture(scope="module")
def imports():
    """Pairs of an importing and an imported module, each as a tuple of names."""
    paths = [path for package in LAYERS[""].split() for path in (ROOT / package).rglob("*.py")]
    modules = {path.relative_to(ROOT).with_suffix("").parts: path for path in paths}
    pairs = set()
    for module, path in modules.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                name = resolve_name("." * node.level + (node.module or ""), ".".join(("pennylab", *module[:-1])))
                base = tuple(name.split(".")[1:])
                for alias in node.names:
                    candidates = ((*base, alias.name), (*base, alias.name, "__init__"), base, (*base, "__init__"))
                    pairs.add((module, next(candidate for candidate in candidates if candidate in modules)))
    assert len(pairs) > 500
    return pairs


def group_by_package(imports):
    """For each package, the children that each of its children imports."""
    graphs = defaultdict(lambda: defaultdict(set))
    for source, target in imports:
        depth = next(
            index for index, (first, second) in enumerate(zip(source, target, strict=False)) if first != second
        )
        graphs[".".join(source[:depth])][source[depth]].add(target[depth])
    return graphs


@pytest.mark.slow
def test_no_package_has_an_import_cycle_among_its_children(imports):
    for graph in group_by_package(imports).values():
        assert list(TopologicalSorter(graph).static_order())


@pytest.mark.parametrize("package", LAYERS)
def test_each_layer_imports_only_lower_layers(imports, package):
    layers, graph = LAYERS[package].split(), group_by_package(imports)[package]
    upward = {layer: graph[layer] & set(layers[index + 1 :]) for index, layer in enumerate(layers)}
    assert any(graph[layer] for layer in layers) and {layer: found for layer, found in upward.items() if found} == {}


def test_tests_do_not_import_benchmarks():
    sources = [path.read_text("utf-8") for path in (ROOT / "tests").rglob("*.py")]
    assert sources and not any(re.search(r"^\s*(from|import) benchmarks", source, re.MULTILINE) for source in sources)
