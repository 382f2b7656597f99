"""Edits of the tutorial's study after which participants would read something other than what was typed."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pennylab.experiment import StudyError, load_study
from pennylab.experiment.study.loader import load_stored_study
from tests.support.studies import IMAGE, assert_refused, edit_study

TUTORIAL = Path(__file__).with_name("released-tutorial.yaml").read_text("utf-8")
CONSENT = "text: This study takes about ten minutes. You can stop at any time."
INTRO = "intro: A grower"
OPTIONS = "options: [yes, no]"
APHIDS = "{name: aphids, present: aphids, absent: no aphids}"
RATINGS = "- kind: ratings"
PROLIFIC = "recruiting: {recruiter: prolific, exits: {completed: DONE1}}\n"


def write_tutorial(study_directory, edits):
    study_directory.mkdir(exist_ok=True)
    (study_directory / "study.yaml").write_text(TUTORIAL, "utf-8")
    for name in ("map.svg", "my map.svg"):
        (study_directory / name).write_text(IMAGE)
    for name in ("consent.md", "my consent.md"):
        (study_directory / name).write_text("Please read this.")
    edit_study(study_directory, edits)
    return study_directory


def add_senses(sense):
    return f"senses:\n  one: {{A: {sense}, D: high, W: high}}\ndomains:"


@pytest.mark.parametrize(
    ("old", "new", "expected_line", "expected_message"),
    [
        # Comments
        (CONSENT, "text: Approved as protocol #2024-17. You can stop.", "text:", "not see '#2024-17"),
        (CONSENT, "text: Approved.  #2024-17", "text:", "not see '#2024-17"),
        (CONSENT, "text: Approved as no. # 2024-17", "text:", "not see '# 2024-17"),
        (CONSENT, "text: Approved as\n      protocol #17", "protocol", "not see '#17"),
        (CONSENT, "text: Approved as protocol\n      #17. Stop at will.", "#17", "not see '#17"),
        (CONSENT, "text: |\n        Protocol\n      #17", "#17", "not see '#17"),
        (CONSENT, "text: # Welcome\n      Please read.", "text:", "not see '# Welcome"),
        (INTRO, "intro: #1 grower", "intro:", "not see '#1 grower"),
        ("Do you grow", "What # of plants do you grow", "ask:", "not see '# of plants"),
        ("TOMATO7", "TOMATO #7", "code:", "not see '#7"),
        (APHIDS, "aphid #1", "A:", "not see '#1"),
        # Tags, anchors and other notation
        (INTRO, "intro: ![Field](map.svg) A grower", "intro:", "'![Field](map.svg)' would be left out"),
        (INTRO, "intro: ![A field](missing.png) A grower", "intro:", "'![A' would be left out"),
        (CONSENT, "text: ! Read this", "text:", "'!' would be left out"),
        (CONSENT, "text: &nbsp; Read this", "text:", "'&nbsp;' would be left out"),
        (CONSENT, "text: *Read* this", "text:", "Put quotes around"),
        (RATINGS, f"{RATINGS}\n    queries:\n      - !A given W=1", "- !A", "would be left out"),
        (CONSENT, 'text: "Open C:\\temp"', "text:", "\\t is an invisible character"),
        (CONSENT, 'text: "Hello \\ud83d"', "text:", "half of a character"),
        (CONSENT, "text: null", "text:", "shown as it is typed"),
        ("case: plant", "case: >5", "case:", "Nothing is indented"),
        ("TOMATO7", "“TOMATO7”", "code:", "curly quotes"),
        (OPTIONS, "options: [“Yes, Sir”, No]", "options:", "curly quotes"),
        # Folded lines
        (OPTIONS, "options:\n          - Never\n          - Sometimes\n            - Often", "- Often", "joined"),
        (OPTIONS, "options:\n          - Never\n          - Sometimes\n            Often", "Often", "joined"),
        (CONSENT, "text: One paragraph.\n\n      Another.", "Another", "keep paragraphs"),
        (CONSENT, "text: >\n      You will\n      - read\n      - judge", "- read", "keep paragraphs"),
        (CONSENT, "text: 'You will\n      1. read'", "1. read", "keep paragraphs"),
        (CONSENT, "text: >\n      # Welcome\n      Read this.", "Read this", "keep the heading"),
        (CONSENT, "text: |\n      Read this.\n      title: Consent", "title: Consent", "part of the text above"),
        (CONSENT, "text: Read this.\n      title:Consent", "title:Consent", "part of the text above"),
        ("domains:", "wording:\n  welcome: |\n    Hi\n    start: Go\ndomains:", "start:", "part of the text above"),
        # Flow commas
        (OPTIONS, "options: [Yes, often, Yes but rarely, No]", "options:", "'Yes' and 'often' two entries"),
        (OPTIONS, "options: [Yes, I do, No]", "options:", "two entries"),
        (OPTIONS, "options: [No, Yes, often]", "options:", "'Yes' and 'often' two entries"),
        (OPTIONS, "options: [Often, at home, Never]", "options:", "'Often' and 'at home' two entries"),
        (OPTIONS, "options: [Never, Often, but not now]", "options:", "'Often' and 'but not now' two entries"),
        (OPTIONS, "options: [under 1,000, more]", "options:", "two entries"),
        ("absent: no aphids}", "absent: no aphids, about}", "A:", "cuts 'about' off"),
        (RATINGS, f"{RATINGS}\n    queries: [A|W=1,D=0]", "queries:", "end of another query"),
        (RATINGS, f"{RATINGS}\n    queries: [A|W,D]", "queries:", "end of another query"),
        # File names and Markdown
        (CONSENT, "text: consent.md", "text:", "'file:'"),
        (CONSENT, "text: my consent.md", "text:", "'file:'"),
        (CONSENT, "text: Missing.docx", "text:", "'file:'"),
        (CONSENT, "text: See ![a map](my map.svg)", "text:", "between < and >"),
        (CONSENT, "text: See ![a map] (map.svg)", "text:", "no space before"),
        (CONSENT, "text: See [the form](form.pdf)", "text:", "would not work"),
        (CONSENT, "text: '[Contact]: lab@example.org'", "text:", "is not shown"),
        (CONSENT, "text: |\n      Hello\n\n          Read this.", "text:", "program code"),
        ("Do you grow", "Is ![a map](map.svg) where you grow", "ask:", "not Markdown"),
        (CONSENT, "text: About { cases }", "text:", "Write it as {cases}"),
        (CONSENT, "text: About {{cases}}", "text:", "Write it as {cases}"),
        (CONSENT, "text: About {cases.", "text:", "Write it as {cases}"),
        ("Why plants wilt", "Why {cases} wilt", "title:", "before anyone has a condition"),
        # Materials
        (APHIDS, "{name: aphids, absent: no aphids}", "A:", "needs 'present:' too"),
        (APHIDS, "{name: aphids, present: aphids, absent: Aphids}", "A:", "Both values of A"),
        ("present: dry soil", "present: aphids", "D:", "Both A and D"),
        ("    cases: plants\n", "", "case:", "Add 'cases:'"),
        ("    case: plant\n", "", "cases:", "Add 'case:'"),
        *(("domains:", add_senses(sense), "one:", "Did you mean 'high'?") for sense in ("hihg", "hig", "High")),
        ("domains:", add_senses("lwo"), "one:", "Did you mean 'low'?"),
        (APHIDS, "{name: Zinsen, values: {hoch: hohe Zinsen}}", "A:", "the sense 'hoch'"),
        (APHIDS, "{name: Zinsen, values: {low: niedrige Zinsen}}", "A:", "would read 'high Zinsen'"),
        ("      D -> W", "      A->W: Twice.\n      D -> W", "A->W", "same link"),
        ("domains:", "wording: {rating_question: How likely}\ndomains:", "wording:", "needs {asked}"),
        ("domains:", "wording:\n  welcome: About {cases}\ndomains:", "welcome:", "Cannot fill in {cases}"),
        # Syntax errors, at the line of their cause
        ("count: 40", "count:40", "count:40", "'count: 40'"),
        ("- kind: pennies", "- kind:pennies", "- kind:pennies", "'kind: pennies'"),
        ("case: plant", "case:plant", "case:plant", "'case: plant'"),
        (OPTIONS, "options: [yes, no", "options:", "bracket"),
        ("no aphids}", "no aphids", "A:", "bracket"),
        ("ratings]", "ratings", "counterbalance:", "bracket"),
        (CONSENT, 'text: "Read this.', "text:", "never closed"),
        (CONSENT, "text: Read\vthis.", "text:", "U+000B"),
        ("steps:", "steps:\n%YAML 3.0", "title:", "does not exist"),
        ("Why plants wilt", '"\\U99999999"', "title:", "does not exist"),
        # Other settings
        ("domains:", "language: German\ndomains:", "language:", "such as de"),
        ("count: 40", "count: 40\n    Count: 30", "Count:", "set twice"),
    ],
)
def test_check_refuses_a_misread_at_its_line(tmp_path, old, new, expected_line, expected_message):
    assert_refused(write_tutorial(tmp_path, {old: new}), expected_line, expected_message)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Read this  # a comment", "Read this"),
        ("Read this. # a comment", "Read this."),
        ("Read this\n    # a comment\n    #title: Old", "Read this"),
        ("'Protocol #17' #comment", "Protocol #17"),
        ("| # a comment\n      # Heading\n\n      - Protocol #17", "# Heading\n\n- Protocol #17"),
        ("See https://example.org/#a or C#", "See https://example.org/#a or C#"),
        ("One sentence\n      on two lines", "One sentence on two lines"),
        (">\n      One sentence\n      on two lines", "One sentence on two lines"),
        ('"![A map](<my map.svg>) [Us](https://example.org)"', "![A map](<my map.svg>) [Us](https://example.org)"),
        ("!!str 007", "007"),
        ("&shared Read this\n    title: *shared", "Read this"),
    ],
)
def test_unambiguous_text_is_accepted(tmp_path, typed, expected):
    edits = {CONSENT: f"text: {typed}", "count: 40": "count: 40 #comment", "TOMATO7": "TOMATO7 # comment"}
    assert load_study(write_tutorial(tmp_path, edits)).steps["consent"].text == expected


def test_commas_between_names_and_between_two_texts_are_accepted(tmp_path):
    edits = {
        OPTIONS: "options: [Always, never]",
        "domains:": "analysis: {models: [Normative, sampler, neglect]}\ndomains:",
    }
    study = load_study(write_tutorial(tmp_path, edits))
    assert study.steps["questionnaire"].questions[0].options == ["Always", "never"]
    assert study.settings.analysis.models == ["normative", "sampler", "neglect"]


@pytest.mark.parametrize(
    "typed", ["Never, sometimes, often", "Yes, no, maybe", "Yes, No, not sure", "Woman, Man, non-binary", "1,2,3"]
)
def test_a_list_with_one_plain_reading_is_accepted(tmp_path, typed):
    quiz = "- kind: quiz\n    questions: [{ask: 'What is this about?', right: Gardens, wrong: [Cars, no]}]"
    study = load_study(write_tutorial(tmp_path, {OPTIONS: f"options: [{typed}]", "- kind: quiz": quiz}))
    assert study.steps["questionnaire"].questions[0].options == re.split(", ?", typed)
    assert study.steps["quiz"].questions[0].wrong == ["Cars", "no"]


def test_a_text_with_too_many_brackets_is_refused_unless_stored(tmp_path):
    write_tutorial(tmp_path, {CONSENT: f"text: '![A map](map.svg) {'![' * 2000}'"})
    assert_refused(tmp_path, "text:", "2001 opening brackets. The limit is 2000")
    files = {name: (tmp_path / name).read_bytes() for name in ("study.yaml", "map.svg")}
    assert load_stored_study(files).files == files


@given(st.lists(st.sampled_from(["a", "B", "7", " ", " #", "!", "&", "*", ",", "- ", "[", "]", ">", "?"]), min_size=1))
def test_one_line_of_text_is_kept_whole_or_refused(tmp_path_factory, fragments):
    typed = re.sub(" +", " ", "".join(fragments)).strip() + "z"
    study_directory = write_tutorial(tmp_path_factory.mktemp("study"), {CONSENT: f"text: {typed}"})
    try:
        actual = load_study(study_directory).steps["consent"].text
    except StudyError:
        return
    assert actual == typed or (typed.startswith(f"{actual} # ") and actual[-1] in "!?")


def test_wording_and_markdown_files_get_the_same_checks(tmp_path):
    write_tutorial(tmp_path, {"domains:": "wording_file: words.yaml\ndomains:", CONSENT: "file: consent.md"})
    (tmp_path / "words.yaml").write_text(
        "rating_title: Frage #{number}\nwelcome: !Achtung Hallo\nratings_text: Sieh ![Karte](map.svg) {count}\n"
    )
    (tmp_path / "consent.md").write_text("Hello\n\nSee\n![a map](my map.svg)\n")
    assert_refused(tmp_path, "rating_title:", "not see '#{number}'")
    assert_refused(tmp_path, "welcome:", "would be left out")
    assert_refused(tmp_path, "ratings_text:", "cannot show an image")
    assert_refused(tmp_path, "![a map]", "between < and >")
    (tmp_path / "consent.md").write_text("{\\rtf1\\ansi Hello}")
    assert_refused(tmp_path, "{\\rtf1", "not Markdown")


def test_keys_that_pennylab_defines_are_case_insensitive(tmp_path):
    edits = {
        "domains:": "Wording: {Start: Los}\nWORDING_FILE: words.yaml\nDomains:",
        RATINGS: "- Kind: Ratings\n    Only: {Domain: tomatoes}",
        "{name: aphids": "{Name: aphids",
    }
    (write_tutorial(tmp_path, edits) / "words.yaml").write_text("Continue: Weiter\n")
    study = load_study(tmp_path)
    assert (study.wording["start"], study.wording["continue"]) == ("Los", "Weiter")
    assert study.steps["ratings"].only == {"domain": ["tomatoes"]}
    assert study.settings.domains["tomatoes"].variables["A"].name == "aphids"


def test_a_stored_study_keeps_its_released_meaning(tmp_path):
    """The expected values come from commit 566eb27, whose `check` accepted this file."""
    content = Path(__file__).with_name("released-study.yaml").read_bytes()
    study = load_stored_study({"study.yaml": content})
    assert (study.version, study.design) == ("bd812a62c5f49100", "189b401e979a7973")
    assert study.steps["consent"].text == "Approved as protocol"
    assert study.settings.domains["tomatoes"].intro == "A grower asks."
    assert study.steps["questionnaire"].questions[0].options == ["Never", "Sometimes - Often"]
    assert study.get_context(study.cells[0]).describe_value("design") == "hihg aphids"
    (tmp_path / "study.yaml").write_bytes(content)
    assert_refused(tmp_path, "text:", "not see '#2024-17")


@pytest.mark.parametrize("name", ["design", "Version", "exclusion", "query"])
def test_a_variable_cannot_have_the_name_of_a_column(tmp_path, name):
    write_tutorial(tmp_path, {"network: A": f"network: {name}", "A: {": f"{name}: {{", "  A -> W:": f"  {name} -> W:"})
    assert_refused(tmp_path, "network:", f"cannot be called '{name}'")


def test_the_released_wording_file_is_still_accepted(tmp_path):
    write_tutorial(tmp_path, {"domains:": "wording_file: words.yaml\ndomains:"})
    (tmp_path / "words.yaml").write_bytes(Path(__file__).with_name("released-wording.yaml").read_bytes())
    assert load_study(tmp_path).wording["quiz_alone"] == "Can {cause} bring about {effect} without {other}?"


def test_check_lists_the_parsed_options_and_the_missing_wording(cli, tmp_path):
    write_tutorial(tmp_path, {OPTIONS: "options: [yes, often, no]", "domains:": "wording_file: words.yaml\ndomains:"})
    (tmp_path / "words.yaml").write_text(re.sub(r"\nwelcome:.*", "", cli("wording").out), "utf-8")
    output = cli("check", tmp_path).out
    assert "The 3 options of gardener: (1) yes (2) often (3) no" in output
    assert "Not in words.yaml, so perhaps in English: welcome. " in output


def test_queries_without_a_bar_are_accepted(tmp_path):
    write_tutorial(tmp_path, {RATINGS: f"{RATINGS}\n    queries:\n      - A given W=1\n      - A=0"})
    study = load_study(tmp_path)
    assert list(map(str, study.steps["ratings"].list_queries(study.get_context(study.cells[0])))) == ["A|W=1", "A=0"]


def test_prolific_requires_the_quiz_before_the_tasks(tmp_path):
    assert load_study(write_tutorial(tmp_path, {"domains:": f"{PROLIFIC}domains:"})).cells
    edit_study(tmp_path, {"  - kind: quiz\n": "", "  - kind: questionnaire": "  - kind: quiz\n  - kind: questionnaire"})
    assert_refused(tmp_path, "- kind: quiz", "only at the start")


def test_the_screen_limit_holds_in_every_condition(tmp_path):
    queries = ", ".join(["A|W=1"] * 150)
    oversized = "".join(
        f"  - {{kind: ratings, id: r{index}, only: {{order: ratings-pennies}}, repeats: 20, queries: [{queries}]}}\n"
        for index in range(20)
    )
    write_tutorial(tmp_path, {"  - kind: debrief": f"{oversized}  - kind: debrief"})
    assert_refused(tmp_path, "- {kind: ratings, id: r0,", "in the condition ratings-pennies. The limit is 2000")


@pytest.mark.slow
def test_parsing_stops_at_the_size_limits(tmp_path):
    (tmp_path / "study.yaml").write_text(f"title: &long {'a' * 100_000}\nsteps: [{'*long, ' * 200}]")
    assert_refused(tmp_path, "title:", "characters in all")
    (tmp_path / "study.yaml").write_text("steps:\n" + "- a\n" * 50_010 + "unreached: [")
    assert_refused(tmp_path, "- a", "The limit is 50000 values")


def test_the_character_limit_does_not_apply_to_a_stored_study():
    pages = "".join(f"  - {{kind: page, id: p{index}, text: *long}}\n" for index in range(60))
    source = TUTORIAL.replace(CONSENT, f"text: &long {'a' * 200_000}").replace("  - kind: quiz\n", pages)
    assert load_stored_study({"study.yaml": source.encode()}).steps["p59"].text == "a" * 200_000


def test_commands_given_the_study_file_do_not_advise_new(cli, tmp_path):
    write_tutorial(tmp_path / "tomatoes", {})
    assert "No mistakes" in cli("check", "tomatoes/study.yaml").out
    cli("simulate", "tomatoes/study.yaml", fails="Give the study's folder instead: tomatoes")
    (tmp_path / "tomatoes/study.yaml").rename(tmp_path / "tomatoes/study.yaml.txt")
    cli("check", "tomatoes", fails="Rename study.yaml.txt to study.yaml")
