import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from pennylab.experiment import StudyError, default_wording, load_study
from pennylab.experiment.study.scaffold import TEMPLATES
from tests.support.studies import IMAGE, edit_study, make_study


def list_issues(study_directory):
    with pytest.raises(StudyError) as failure:
        load_study(study_directory)
    lines = (study_directory / "study.yaml").read_text("utf-8").splitlines()
    return [(lines[problem.line - 1].strip(), problem.message) for problem in failure.value.problems]


def test_check_lists_every_issue_with_its_line_and_a_suggestion(cli, study):
    edit_study(
        study,
        {
            "attempts: 3": "atempts: 3",
            "count: 50": "count: fifty",
            "kind: example": "kind: exampel",
            "- kind: ratings": "- kind: ratings\n    queries:\n      - YC|X=1",
            "      high YB -> high X: Shops": "      # Shops",
        },
    )
    actual = list_issues(study)
    assert [line for line, _ in actual] == ["atempts: 3", "- kind: exampel", "count: fifty", "- YC|X=1", "mechanisms:"]
    expected = [
        "Did you mean 'attempts'?",
        "Did you mean 'example'?",
        "whole number",
        "Choose from: YA",
        "Add 'high YB -> high X:'",
    ]
    assert all(part in message for part, (_, message) in zip(expected, actual, strict=True))
    assert cli("check", "study", fails="The study has 5 mistakes.").err.startswith("study/study.yaml:")


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("YB -> X\n", "YB -> X, X -> YA\n", "network:", "cycle"),
        ("YB -> X\n", "YB -> X, A -> X, B -> X\n", "- kind: pennies", "too many for a penny sheet"),
        ("YB -> X\n", "YB -> X, A -> X\n", "variables:", "The variable A is missing"),
        ("title: Reasoning", "title: Causes: Reasoning", "title:", "not valid YAML"),
        ("    count: 50", "\tcount: 50", "count:", "Indent with plain spaces"),
        ("count: 50", "count: 50\n    count: 40", "count: 40", "already set on line"),
        ("count: 50", "count: 1", "count:", "greater than or equal to 2"),
        ("- kind: ratings", "- ratings", "- ratings", "such as '- kind: quiz'"),
        ("- kind: ratings", "- kind: ratings\n    queries: [YA|X=1,YB=0]", "queries:", "end of another query"),
        ("- kind: ratings", "- kind: ratings\n  - kind: ratings", "- kind: ratings", "an id of its own"),
        ("- kind: ratings", "- kind: ratings\n    only: {domain: economy}", "only:", "Did you mean 'economics'?"),
        ("  - kind: instructions\n", "", "- kind: quiz", "nowhere to lead back to"),
        ("kind: debrief\n    code", "kind: page\n    title", "- kind: page", "must be '- kind: debrief'"),
        ("[[example, pennies], ratings]", "[example, ratings]", "counterbalance:", "neighbours"),
        ("[[example, pennies], ratings]", "[penies, ratings]", "counterbalance:", "Did you mean 'pennies'?"),
        ("intro: Economists", "intro: See {YA.nme}. Economists", "intro:", "Did you mean 'YA.name'?"),
        ("intro: Economists", "intro: See ![a map](map.png). Economists", "intro:", "no file map.png"),
        ("intro: Economists", "intro: See ![a](https://example.org/a.png). E", "intro:", "another site"),
        ("intro: Economists", "intro: See ![a](../a.png). Economists", "intro:", "inside the study folder"),
        ("kind: instructions", "kind: instructions\n    file: data/real.sqlite", "file:", "private data folder"),
        ("steps:", "wording: {contineu: Weiter}\nsteps:", "wording:", "Did you mean 'continue'?"),
        ("steps:", "wording: {pennies_left: 'noch {rest}'}\nsteps:", "wording:", "Cannot fill in {rest}"),
        ("steps:", f"deep: {'[' * 30}{']' * 30}\nsteps:", "deep:", "nested 20 deep"),
        ("steps:", "loop: &a [*a]\nsteps:", "loop:", "nested 20 deep"),
    ],
)
def test_an_issue_is_reported_at_its_line(study, old, new, line, message):
    edit_study(study, {old: new})
    actual = list_issues(study)
    assert any(text.startswith(line) and message in actual_message for text, actual_message in actual), actual


def test_issues_in_referenced_files_name_those_files(cli, tmp_path):
    study_directory = make_study(tmp_path / "s", "every-step", {"steps:": "wording_file: words.yaml\nsteps:"})
    (study_directory / "welcome.md").write_text("Hello\n\n{Q} and\n![](<my lawn.svg>)\n")
    (study_directory / "words.yaml").write_text("start: Los\nstrat: Los\n")
    lines = cli("check", "s", fails="3 mistakes").err.splitlines()
    assert [line.split(" ")[0] for line in lines[:3]] == ["s/welcome.md:3:", "s/welcome.md:4:", "s/words.yaml:2:"]
    (study_directory / "my lawn.svg").write_text("")
    (study_directory / "welcome.md").write_text("![A lawn](<my lawn.svg>)")
    cli("check", "s", fails="my lawn.svg is empty")
    (study_directory / "welcome.md").write_text(" \n")
    cli("check", "s", fails="s/welcome.md:1: This file is empty")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_crlf_and_capitalised_keys_are_accepted(tmp_path, encoding):
    study_directory = make_study(
        tmp_path / "s", "every-step", {"title: Gardens": "Title: Gärten à 1:30", "kind: quiz": "Kind: Quiz"}
    )
    file = study_directory / "study.yaml"
    file.write_bytes(file.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    study = load_study(study_directory)
    assert study.settings.title == "Gärten à 1:30"
    assert (study.steps["attention"].options, study.steps["debrief"].code) == (["off", "on"], "007")


def test_another_encoding_is_refused_at_its_line(study):
    (study / "study.yaml").write_bytes("# one\ntitle: Gärten\n".encode("cp1252"))
    with pytest.raises(StudyError, match=r"study.yaml:2: .*UTF-8"):
        load_study(study)


@pytest.mark.slow
@given(data=st.data())
def test_a_damaged_file_never_crashes_the_check(tmp_path_factory, data):
    study_directory = make_study(
        tmp_path_factory.mktemp("s") / "s", data.draw(st.sampled_from(["every-step", "learning"]))
    )
    lines = (study_directory / "study.yaml").read_text("utf-8").splitlines()
    for _ in range(3):
        index = data.draw(st.integers(0, len(lines) - 1))
        key = lines[index].partition(":")[0]
        lines[index] = data.draw(
            st.sampled_from(["", f"{key}:", f"{key}: [a, [b]]", f"{key}: {{a: b}}", f"{key}: -1", f"{key}x: y"])
        )
    (study_directory / "study.yaml").write_text("\n".join(lines), "utf-8")
    try:
        assert load_study(study_directory).cells
    except StudyError as error:
        assert all(1 <= problem.line <= len(lines) and problem.message for problem in error.problems)


@pytest.mark.slow
@pytest.mark.parametrize("template", TEMPLATES)
def test_the_json_schema_accepts_each_template_and_refuses_a_misspelt_key(tmp_path, template):
    study_directory = make_study(tmp_path, template)
    schema = json.loads((study_directory / "study.schema.json").read_text("utf-8"))
    parsed = YAML(typ="safe", pure=True).load(study_directory / "study.yaml")
    jsonschema.validate(parsed, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(parsed | {"titel": "x"}, schema)


def test_wording_and_images_change_the_version_but_not_the_design(study):
    (study / "map.svg").write_text(IMAGE)
    first = load_study(study)
    edit_study(
        study,
        {
            "Reasoning about": "Thinking of",
            "intro: Economists": "intro: A ![map](map.svg) E",
            "kind: quiz": "kind: quiz\n    text: Hi",
        },
    )
    reworded = load_study(study)
    (study / "map.svg").write_text(IMAGE + " ")
    assert len({first.version, reworded.version, load_study(study).version}) == 3
    assert reworded.design == first.design
    edit_study(study, {"count: 50": "count: 40"})
    assert load_study(study).design != first.design


def test_new_never_overwrites_a_study(cli, study):
    cli("new", study, fails="already holds a study")
    cli("new", "other", "--template", "penies", fails="Did you mean 'pennies'?")


def test_the_printed_wording_is_a_file_to_translate(cli, study):
    (study / "words.yaml").write_text(cli("wording").out.replace("start: Start", "start: Los"), "utf-8")
    edit_study(study, {"steps:": "wording_file: words.yaml\nwording: {continue: Weiter}\nsteps:"})
    assert load_study(study).wording == {**default_wording(), "start": "Los", "continue": "Weiter"}
