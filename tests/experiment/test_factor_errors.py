"""Each mistake in factors, items and numbers is reported once, at its line."""

import hypothesis
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.designs import DESIGN_BASE, list_issues, write_design
from tests.support.screens import render_screens

WITHIN = "factors:\n  pace:\n    varies: within\n    repeat: [ratings]\n    levels:\n      slow:\n      fast:\n"
LEVEL = WITHIN + "        "
ITEMS = "items:\n  repeat: [ratings]\n  scenarios:\n    a:\n    b:\n"
TAUGHT_LEVEL = LEVEL.replace("[ratings]", "[instructions, ratings]")
TAUGHT_ITEMS = ITEMS.replace("[ratings]", "[instructions, ratings]")
OTHER = "  load:\n    levels:\n      low:\n      high:\n        "


@pytest.mark.parametrize(
    ("settings", "line_text", "message"),
    [
        ("factors:\n  pace:\n    levels: [fast]", "levels", "at least 2"),
        ("factors:\n  pace:\n    levels: [fast, fast, slow]", "levels", "each name only once"),
        ("factors:\n  pace:\n    levels: ['a=1', b]", "levels", "cannot contain"),
        ("factors:\n  rating:\n    levels: [a, b]", "rating:", "the data tables use"),
        ("factors:\n  w:\n    levels: [a, b]", "w:", "a variable has that name"),
        ("factors:\n  time limit:\n    levels: [a, b]", "time limit", "one word"),
        ("factors:\n  pace:\n    repeat: ratings\n    levels: [a, b]", "repeat", "varies: within"),
        (WITHIN.replace("    repeat: [ratings]\n", ""), "pace", "Say which steps"),
        (WITHIN.replace("[ratings]", "[rating]"), "repeat", "Did you mean 'ratings'"),
        (WITHIN.replace("[ratings]", "[debrief]"), "repeat", "no step 'debrief' to repeat"),
        (WITHIN.replace("[ratings]", "[page, ratings]"), "repeat", "'instructions' is between them"),
        (WITHIN.replace("within", "inside"), "varies", "'between' or 'within'"),
        (LEVEL + "netwrok: R -> W", "netwrok", "Did you mean 'network'"),
        (LEVEL + "network: R -> W -> R", "R -> W -> R", "cycle"),
        (LEVEL + "network: R -> W, Z -> W", "fast:", "variable Z is missing"),
        (LEVEL + "steps:\n          rating: {repeats: 2}", "rating:", "Did you mean 'ratings'"),
        (LEVEL + "steps:\n          ratings:\n            repeat: 2", "repeat: 2", "Did you mean 'repeats'"),
        (LEVEL + "steps:\n          ratings:\n            repeats: many", "many", "whole number"),
        (LEVEL + "steps:\n          ratings:\n            id: other", "id:", "cannot differ"),
        (LEVEL + "steps:\n          ratings:\n            file: no.md", "no.md", "no file no.md"),
        (LEVEL + "steps:\n          ratings:\n            queries: [Q|W=1]", "Q|W", "'Q' is not a variable"),
        (LEVEL + "steps:\n          page: {text: Hello.}", "Hello", "never shown with pace=fast"),
        (LEVEL + "steps:\n          ratings:\n            text: Rule #1", "Rule", "# starts a comment"),
        (LEVEL + "steps:\n          ratings:\n            queries: [W|R=1,S=0]", "S=0", "end of another query"),
        (LEVEL + "steps:\n          ratings:\n            title: '**Go**'", "Go", "not Markdown"),
        (TAUGHT_LEVEL + "intro: !Look here", "Look", "would be left out"),
        (TAUGHT_LEVEL + "intro: About {Rain}.", "About", "Cannot fill in {Rain}"),
        (TAUGHT_LEVEL + "intro: '![A map](map.png)'", "map", "no file map.png"),
        (TAUGHT_LEVEL + "intro: “Hurry”", "Hurry", "curly quotes"),
        (LEVEL + "words: {R: rain}\n        steps: {ratings: {text: '{R}'}}", "words", "cannot be called 'R'"),
        (LEVEL + "wording: {rating_question: How likely}", "wording", "needs {asked}"),
        (LEVEL + "wording: {welcome: Hello.}", "wording", "before anyone has a level"),
        (LEVEL + "case: lawn", "case", "Add 'cases:'"),
        (LEVEL + "variables: {R: {name: rain, present: rain}}", "present", "needs 'absent:'"),
        (LEVEL + "variables: {R: sprinklers}", "variables: {R: rain", "Both R and S"),
        (LEVEL + "variables: {Q: dew}", "dew", "not a variable"),
        (TAUGHT_LEVEL + "mechanisms: {W -> R: Odd.}", "Odd", "no link W->R"),
        (TAUGHT_LEVEL + "intro: One.\n" + OTHER + "intro: Two.", "One.", "also set by load=high"),
        (TAUGHT_LEVEL + "intro: One.\n" + TAUGHT_ITEMS + "      intro: Two.", "One.", "also set by an item"),
        (WITHIN + "combinations:\n  - when: {pace: quick}\n    intro: Hi.", "quick", "no level 'quick'"),
        (WITHIN + ITEMS + "  per_person: 3", "per_person", "only 2 items"),
        (WITHIN + ITEMS + "  per_person: 1", "per_person", "at least 2 items"),
        (WITHIN + ITEMS + "      levels: {pace: fast}", "a:", "'a' needs one too"),
        (ITEMS + "      levels: {pace: fast}", "pace", "only of a factor"),
        (ITEMS + "  file: items.csv", "file", "not both"),
        ("items:\n  repeat: ratings\n  file: items.xlsx", "xlsx", "CSV UTF-8"),
        ("items:\n  repeat: ratings", "items", "Give the items"),
        (
            WITHIN.replace("[ratings]", "[page, instructions]") + TAUGHT_ITEMS,
            "[instructions, ratings]",
            "partly overlap",
        ),
        (
            "numbers:\n  base_rate: 20",
            "base_rate",
            "'base_rate' should be a probability from 0 to 1, such as 0.2 or 20%",
        ),
        ("numbers:\n  base_rate: {R: nan}", "base_rate", "should be a probability"),
        ("numbers:\n  base_rate:\n    W: 0.2", "W: 0.2", "others have a background"),
        ("numbers:\n  strength:\n    R -> S: 0.2", "R -> S", "has no strength"),
        ("numbers:\n  strength:\n    R -> W: 0.2\n    R->W: 0.3", "0.3", "same as 'R -> W'"),
        (
            "factors:\n"
            + "".join(f"  f{n}: {{varies: within, repeat: ratings, levels: [a, b, c]}}\n" for n in range(8)),
            "factors",
            "6561 combinations. The limit is 48",
        ),
        ("factors:\n" + "".join(f"  f{n}: {{levels: [a, b, c]}}\n" for n in range(8)), "factors", "The limit is 1000"),
    ],
)
def test_a_mistake_is_reported_at_its_line(tmp_path, settings, line_text, message):
    [issue] = list_issues(write_design(tmp_path, settings))
    assert message in issue.message
    assert line_text in (tmp_path / "study.yaml").read_text().splitlines()[issue.line - 1]


@pytest.mark.parametrize(
    ("settings", "edits", "message"),
    [
        (LEVEL + "words: {tip: Go.}", {"Welcome.": "Hi {tip}"}, "Nothing fills in {tip} in the step 'page'"),
        (LEVEL + "words: {tip: Go.}", {"R=1]": "R=1]\n    text: Hi {tip}"}, "With pace=slow: Nothing fills in {tip}"),
        ("numbers: {strength: 0.5}", {"Welcome.": "In {R.base_rate}"}, "Nothing fills in {R.base_rate}"),
        (WITHIN, {"Welcome.": "Hi.\n    only: {pace: fast}"}, "Nobody would see this step"),
        ("", {"  - kind: ratings": "  - {kind: quiz, ask_numbers: true}\n  - kind: ratings"}, "no numbers to ask for"),
        (
            WITHIN.replace("slow:", "slow: {network: R -> W}") + "        network: S -> W, R -> W",
            {"network: R -> W, S -> W\n": ""},
            "This step has no network",
        ),
        (
            "numbers: {strength: {R -> W: 0.2, S -> W: 0.3}}",
            {
                "R -> W, S -> W": "R -weak-> W, S -weak-> W",
                "R -> W: Rain falls., S ->": "R -weak-> W: Rain., S -weak->",
            },
            "All weak links share one strength",
        ),
        (
            f"items: {{repeat: ratings, scenarios: {[f'i{n}' for n in range(200)]}}}",
            {"R=1]": "R=1]\n    repeats: 20"},
            "The limit is 2000",
        ),
        (
            "items:\n  repeat: ratings\n  per_person: 1\n  scenarios:\n    a:\n"
            f"    b: {{steps: {{ratings: {{repeats: 20, queries: {['W|R=1'] * 101}}}}}}}",
            {},
            "The limit is 2000",
        ),
    ],
)
def test_a_mistake_across_settings_is_reported_once(tmp_path, settings, edits, message):
    [issue] = list_issues(write_design(tmp_path, settings, edits))
    assert message in issue.message


def test_a_combination_settles_a_conflict(tmp_path):
    settings = TAUGHT_LEVEL + "intro: One.\n" + OTHER + "intro: Two.\n"
    assert not list_issues(
        write_design(tmp_path, settings + "combinations: [{when: {pace: fast, load: high}, intro: Both.}]")
    )


FUZZED_LINES = (
    DESIGN_BASE
    + LEVEL
    + "network: R -> W\n        steps:\n          ratings:\n            repeats: 2\n"
    + OTHER
    + "words:\n          tip: Go.\n        steps:\n          page:\n            text: '{tip}'\n"
    + TAUGHT_ITEMS
    + "      numbers:\n        strength:\n          R -> W: 0.5\n  per_person: 2\n"
    + "combinations:\n  - when:\n      item: a\n    intro: Hi.\nshuffle_roles: true\n"
).splitlines()
FUZZED_VALUES = ["", "x", "0", "[]", "[a, b]", "[[a]]", "{}", "{a: b}", "{a: {b: c}}", "ratings", "'{tip}'", "R -> Z"]


@pytest.mark.slow
@hypothesis.settings(max_examples=100)
@given(st.lists(st.tuples(st.integers(0, len(FUZZED_LINES) - 1), st.sampled_from([None, *FUZZED_VALUES])), max_size=2))
def test_any_edit_gives_an_issue_or_a_study_whose_screens_render(tmp_path, edits):
    lines = list(FUZZED_LINES)
    for index, value in edits:
        lines[index] = "" if value is None else f"{lines[index].partition(':')[0]}: {value}"
    (tmp_path / "study.yaml").write_text("\n".join(lines))
    issues = list_issues(tmp_path)
    assert all(1 <= issue.line <= len(lines) for issue in issues) and (edits or not issues)
    assert issues or "debrief" in render_screens(tmp_path)
