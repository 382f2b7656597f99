"""Edits of study.yaml keep all that they do not change, and typed text reads back unchanged."""

import difflib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pennylab.experiment.config.yaml_document import YamlDocument
from pennylab.experiment.study.config_entries import read_entries
from pennylab.experiment.study.scaffold import TEMPLATES, render_template
from pennylab.experiment.study.schema import StudyFile
from pennylab.experiment.study.yaml_validation import validate_yaml
from pennylab.server.editor.study_source import get_value, read_data, write_data

HANDWRITTEN = """\
# header
Title: Plants. # close comment
network: A -> W
steps:
- kind: consent
  text: >
    Folded
    text.

# about the check
-   {kind: attention, ask: "Sky?", options: [Blue, Green], right: Blue}
-
  kind: page
  title:
  text: 'single'
- kind: attention
  ask: &question Which?
  options: [one,   # first
     two]
  right: *question
counterbalance:
  - - a
    - b
  - c

# set apart

senses: {}
domains:
  d:
    variables: {A: aphids, W: {name: leaves}}
"""
SOURCES = {name: render_template(name).encode() for name in TEMPLATES} | {"handwritten": HANDWRITTEN.encode()}
FRAGMENTS = [
    *"#:,-|>&*!?[]{}'\"\\%@`~ \n\t\r“”é\x85\u2028\ufeff😀",
    ": ",
    " #",
    "\n\n",
    "Yes",
    "no",
    "null",
    "title: ",
    "007",
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join) | st.text(max_size=20)
KEYS = TEXTS.map(lambda text: f"{text.lower()}_")
VALUES = st.recursive(
    TEXTS, lambda items: st.lists(items, max_size=3) | st.dictionaries(KEYS, items, max_size=3), max_leaves=4
)


def list_paths(value, path=()):
    if isinstance(value, str):
        return [path]
    keys = value if isinstance(value, dict) else range(len(value))
    return [path, *(found for key in keys for found in list_paths(value[key], (*path, key)))]


def list_yaml_issues(content):
    document = YamlDocument("study.yaml", content)
    return [issue.message for issue in validate_yaml(document, read_entries(document, StudyFile))]


def list_changed_lines(before, after):
    changes = difflib.ndiff(before.decode().split("\n"), after.decode().split("\n"))
    return [line for line in changes if line[0] in "+-"]


def edit_content(content, edit):
    edit(data := read_data(content))
    return write_data(content, data)


@pytest.mark.slow
@pytest.mark.parametrize("name", SOURCES)
@settings(max_examples=8)
@given(st.data(), TEXTS)
def test_typed_text_reads_back_passes_check_and_changes_only_its_own_lines(name, random, text):
    data = read_data(content := SOURCES[name])
    assert write_data(content, data) == content
    paths = [path for path in list_paths(data) if isinstance(get_value(data, path), str) and path[-1] != "kind"]
    path = random.draw(st.sampled_from(paths))
    get_value(data, path[:-1])[path[-1]] = text
    result = write_data(content, data)
    assert read_data(result) == data
    assert list_yaml_issues(result) == []
    if not (document := YamlDocument("study.yaml", content)).aliases:
        node, lines = get_value(document.data, path[:-1]).nodes[path[-1]][1], content.splitlines(keepends=True)
        assert result.startswith(b"".join(lines[: node.start_mark.line]))
        assert result.endswith(b"".join(lines[node.end_mark.line + (node.end_mark.column > 0) :]))
    assert all(line.partition(" # ")[2] in result.decode() for line in content.decode().splitlines())


@pytest.mark.slow
@settings(max_examples=60)
@given(st.sampled_from([*["handwritten"] * len(TEMPLATES), *TEMPLATES]), st.data())
def test_random_structural_edits_read_back(name, random):
    content = SOURCES[name]
    for _ in range(3):
        data = read_data(content)
        path = random.draw(st.sampled_from([path for path in list_paths(data)[1:] if path[-1] != "kind"]))
        parent, key = get_value(data, path[:-1]), path[-1]
        operation = random.draw(st.sampled_from(["replace", "remove", "add", "move"]))
        if operation == "replace":
            parent[key] = random.draw(VALUES)
        elif operation == "remove":
            del parent[key]
        elif isinstance(parent, dict):
            parent[random.draw(KEYS)] = random.draw(VALUES) if operation == "add" else parent.pop(key)
        else:
            item = random.draw(VALUES) if operation == "add" else parent.pop(key)
            parent.insert(random.draw(st.integers(0, len(parent))), item)
        content = write_data(content, data)
        assert repr(read_data(content)) == repr(data)


def test_a_moved_step_takes_its_comment_along():
    result = edit_content(SOURCES["handwritten"], lambda data: data["steps"].insert(0, data["steps"].pop(1)))
    assert b"# about the check\n-   {kind: attention" in result.partition(b"- kind: consent")[0]
    assert sorted(result.splitlines()) == sorted(SOURCES["handwritten"].splitlines())


def test_a_comment_that_is_set_apart_outlives_the_entry_below_it():
    result = edit_content(SOURCES["handwritten"], lambda data: data.pop("senses"))
    assert list_changed_lines(SOURCES["handwritten"], result) == ["- senses: {}"]


def test_a_longer_flow_sequence_keeps_its_comment_and_its_commas():
    result = edit_content(
        SOURCES["handwritten"], lambda data: data["steps"][3]["options"].extend(["Yes", "often, too"])
    )
    assert b"# first" in result and list_yaml_issues(result) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_the_encoding_and_the_line_ends_are_kept(encoding, newline):
    def encode_source(source):
        return source.replace("\n", newline).encode(encoding)

    result = edit_content(encode_source(HANDWRITTEN), lambda data: data.update(network="Ä -> W"))
    assert result == encode_source(HANDWRITTEN.replace("A -> W", "Ä -> W"))
