"""What factors, items and instructed numbers do to schedules, screens and the design hash."""

import json
from collections import Counter
from itertools import chain, pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pennylab.experiment import load_study
from pennylab.experiment.steps.base import ParsedResponse
from pennylab.experiment.study.loader import load_stored_study
from pennylab.experiment.study.rounds import build_latin_square
from pennylab.experiment.study.session_state import SessionState
from pennylab.server.pages.renderer import render_screen
from tests.support.designs import DESIGN_BASE, load_design, write_design
from tests.support.screens import render_screens
from tests.support.studies import PROLIFIC, make_study

PACE = """factors:
  pace:
    varies: within
    repeat: [instructions, ratings]
    levels:
      fast:
        steps: {ratings: {repeats: 2}}
        words: {advice: Hurry.}
        wording: {ratings_round_title: "Round {round} of {rounds}. {advice}"}
      slow:
        words: {advice: Relax.}
"""
NUMBERS = "numbers: {base_rate: {R: 20%, S: 0.07}, strength: 0.9, background: 0}\n"


def list_rounds(study, cell, seed=0):
    """Returns the (item, *levels) of each judgment."""
    trials = study.generate_schedule(cell, Random(seed))["trials"]
    return [(t["round"].get("item"), *t["round"].get("levels", {}).values()) for t in trials if "query" in t]


def build_item_study(item_count, level_count, settings="", order="counterbalanced"):
    levels, items = [f"l{index}" for index in range(level_count)], [f"i{index}" for index in range(item_count)]
    text = f"""{DESIGN_BASE}
factors:
  pace: {{varies: within, repeat: ratings, order: {order}, levels: {levels}}}
items: {{repeat: ratings, scenarios: {items}, {settings}}}
"""
    return load_stored_study({"study.yaml": text.encode()})


@pytest.mark.parametrize("size", range(2, 10))
def test_a_latin_square_balances_positions_and_carryover(size):
    rows = build_latin_square(size)
    assert all(sorted(row) == list(range(size)) for row in rows)
    positions = Counter(pair for row in rows for pair in enumerate(row))
    successions = Counter(pair for row in rows for pair in pairwise(row))
    assert (len(positions), set(positions.values())) == (size**2, {1 + size % 2})
    assert (len(successions), set(successions.values())) == (size * (size - 1), {1 + size % 2})


@pytest.mark.slow
@given(st.integers(4, 14), st.integers(2, 4), st.data())
def test_samples_balance_every_item_and_level_across_cells(item_count, level_count, data):
    per_person = data.draw(st.integers(level_count, item_count))
    study = build_item_study(item_count, level_count, f"per_person: {per_person}", "shuffled")
    totals = Counter()
    for cell in study.cells:
        rounds = list_rounds(study, cell)
        level_counts = Counter(level for _, level in rounds)
        assert len(rounds) == len(dict(rounds)) == per_person
        assert len(level_counts) == level_count and max(level_counts.values()) - min(level_counts.values()) <= 1
        totals.update(rounds)
    assert len(totals) == item_count * level_count and len(set(totals.values())) == 1


@pytest.mark.parametrize(("order", "is_mixed"), [("shuffled", True), ("counterbalanced", False)])
def test_only_a_shuffled_factor_mixes_its_levels_among_the_items(order, is_mixed):
    study = build_item_study(20, 2, order=order)
    rounds = list_rounds(study, study.cells[0])
    assert (sum(first[1] != second[1] for first, second in pairwise(rounds)) > 1) == is_mixed
    assert rounds != list_rounds(study, study.cells[0], seed=1)


def test_items_can_come_at_every_level():
    study = build_item_study(2, 2, "at_every_level: true, order: fixed")
    assert list_rounds(study, study.cells[1]) == [("i0", "l1"), ("i1", "l1"), ("i0", "l0"), ("i1", "l0")]


def test_a_sample_is_balanced_over_the_levels_that_items_fix(tmp_path):
    table = "item,kind_of_item\n" + "".join(f"i{index},{'ab'[index // 3]}\n" for index in range(6))
    settings = """factors:
  kind_of_item: {varies: within, repeat: ratings, order: shuffled, levels: [a, b]}
items: {repeat: ratings, file: items.csv, per_person: 4}"""
    study = load_design(tmp_path, settings, table=table)
    samples = [list_rounds(study, cell) for cell in study.cells]
    assert all(Counter(level for _, level in sample) == {"a": 2, "b": 2} for sample in samples)
    assert Counter(chain(*samples)) == {(f"i{index}", "ab"[index // 3]): 2 for index in range(6)}


def test_factors_over_the_same_steps_are_crossed_and_a_narrower_one_is_nested(tmp_path):
    study = load_design(
        tmp_path,
        """factors:
  a: {varies: within, repeat: [instructions, ratings], levels: [a1, a2]}
  b: {varies: within, repeat: [instructions, ratings], levels: [b1, b2]}
  c: {varies: within, repeat: ratings, order: fixed, levels: [c1, c2]}""",
    )
    assert study.factors["a_b_order"][0] == "a1+b1 > a1+b2 > a2+b2 > a2+b1" and len(study.cells) == 4
    assert [step.name for step, _ in study.iter_trial_settings(study.cells[0])][1:5] == [
        "instructions",
        "ratings",
        "ratings",
        "instructions",
    ]
    assert list_rounds(study, study.cells[0])[:3] == [
        (None, "a1", "b1", "c1"),
        (None, "a1", "b1", "c2"),
        (None, "a1", "b2", "c1"),
    ]


def test_a_level_changes_settings_text_materials_wording_and_steps(tmp_path):
    slow = """        variables: {R: drizzle}
        mechanisms: {R->W: Drizzle settles.}
        wording: {rating_question: "Chance of {asked}?"}
        steps: {instructions: {file: slow.md}}
"""
    edits = {
        "  - kind: ratings": '    text: "{advice}"\n  - {kind: page, id: hint, text: Go., only: {pace: fast}}'
        "\n  - kind: ratings"
    }
    write_design(tmp_path, PACE.replace("instructions, ratings]", "instructions, hint, ratings]") + slow, edits)
    (tmp_path / "slow.md").write_text("Slowly. {advice}")
    screens = render_screens(tmp_path)
    fast_variables, fast_links, slow_variables, slow_links = screens["instructions"]
    assert "Hurry." in fast_variables and "Rain falls." in fast_links and "drizzle" not in fast_links
    assert "Slowly. Relax." in slow_variables and "Drizzle settles." in slow_links and "Sprinklers spray." in slow_links
    assert len(screens["hint"]) == 1
    assert ["Chance of" in text for text in screens["ratings"]] == [False, False, False, False, True]


def test_a_between_level_replaces_the_network_and_can_restore_a_default(tmp_path):
    settings = """factors:
  Size:
    levels:
      two:
      one:
        network: R -> W
        steps:
          ratings:
            Queries:
"""
    study = load_design(tmp_path, settings)
    rated = [pair for cell in study.cells for pair in study.iter_trial_settings(cell) if pair[0].kind == "ratings"]
    assert [(context.levels["size"], str(context.network), step.queries) for step, context in rated] == [
        ("two", "R->W, S->W", ["W|R=1"]),
        ("one", "R->W", []),
    ]


def test_a_missed_quiz_reviews_only_its_own_round(tmp_path):
    edits = {"  - kind: ratings": "  - kind: quiz\n  - kind: ratings"}
    study = load_design(tmp_path, PACE.replace("instructions, ratings]", "instructions, quiz, ratings]"), edits)
    state = SessionState(study, json.loads(json.dumps(study.generate_schedule(study.cells[0], Random(0)))))
    while (state.step.kind, state.context.levels.get("pace")) != ("quiz", "slow"):
        state = state.apply_response(ParsedResponse())
    assert state.furthest_step == "ratings"
    visited = []
    for retry in (True, False, False, False):
        state = state.apply_response(ParsedResponse(retry=retry))
        visited.append((state.step.kind, state.context.levels.get("pace")))
    assert visited == [("page", None), ("instructions", "slow"), ("quiz", "slow"), ("ratings", "slow")]


def test_a_prolific_quiz_offers_the_material_of_each_earlier_round(tmp_path):
    settings = """factors:
  part: {varies: within, repeat: instructions, levels: {a: {intro: First story.}, b: {intro: Second story.}}}
"""
    write_design(tmp_path, settings + PROLIFIC, {"  - kind: ratings": "  - kind: quiz\n  - kind: ratings"})
    assert all(text in render_screens(tmp_path)["quiz"][0] for text in ("Welcome.", "First story.", "Second story."))


def test_roles_are_shuffled_for_each_item_and_kept_across_levels(tmp_path):
    table = "item,R,S\n" + "".join(f"i{index},r{index},s{index}\n" for index in range(10))
    items = "shuffle_roles: true\nitems: {repeat: ratings, file: items.csv, at_every_level: true}\n"
    study = load_design(tmp_path, PACE + items, table=table)
    schedule = study.generate_schedule(study.cells[0], Random(0))
    contexts = [study.get_trial_context(schedule, trial) for trial in schedule["trials"] if "query" in trial]
    names = {(context.item, context.get_variable("R").name) for context in contexts}
    assert len(names) == 10 and {name[0] for _, name in names} == {"r", "s"}


def test_instructed_numbers_are_shown_drawn_and_asked_for(tmp_path):
    edits = {
        "Welcome.": "Rain in {R.base_rate}, wet in {R.strength_on_W}.",
        "  - kind: ratings": "  - {kind: quiz, ask_numbers: true}\n  - kind: ratings",
    }
    study = load_design(tmp_path, NUMBERS, edits)
    context, screens = study.get_context(study.cells[0]), render_screens(tmp_path)
    assert context.instructed == {
        "base_rate[R]": 0.2,
        "base_rate[S]": 0.07,
        "background[W]": 0,
        "strength[R->W]": 0.9,
        "strength[S->W]": 0.9,
    }
    assert "Rain in 20, wet in 90." in screens["page"][0]
    for text in (
        "7 out of 100 cases have high sprinklers.",
        "wetness in 90 out of 100 cases with high rain",
        "0 out of 100 cases with normal rain and normal sprinklers have high wetness.",
        "90%",
        "7%",
    ):
        assert text in screens["instructions"][1]
    questions = {question.key: question for question in study.steps["quiz"].list_questions(context)}
    assert questions["base_rate S"].options == ("7 out of 100", "20 out of 100", "0 out of 100", "90 out of 100")
    assert questions["strength R->W"].right == "90 out of 100"


def test_instructed_numbers_can_be_hidden(tmp_path):
    edits = {"kind: instructions": "{kind: instructions, show_numbers: false}"}
    write_design(tmp_path, NUMBERS.replace("background: 0", "show_in_diagram: false"), edits)
    assert "90" not in render_screens(tmp_path)["instructions"][1]


def test_a_number_placeholder_follows_its_variable_when_roles_are_swapped(tmp_path):
    study = load_design(tmp_path, NUMBERS)
    context = study.get_context(study.cells[0], {"R": "S", "S": "R", "W": "W"})
    assert context.substitute_placeholders("In {S.base_rate}: {S}") == "In 20: high sprinklers"
    assert context.format_number_message("number", "R") == "20 out of 100 cases have high sprinklers."


def test_the_confounding_design_states_each_networks_numbers(tmp_path):
    study = load_study(make_study(tmp_path / "study", "confounding"))
    schedule = study.generate_schedule(study.cells[0], Random(0))
    before, after = (SessionState(study, schedule, n) for n, t in enumerate(schedule["trials"]) if "query" in t)
    shared = {"base_rate[A]": 0.2, "background[E]": 0, "strength[A->E]": 0.9, "strength[C->E]": 0.3}
    assert before.context.instructed == shared | {"base_rate[C]": 0.2}
    assert after.context.instructed == shared | {"background[C]": 0.2, "strength[A->C]": 0.9}
    assert render_screen(after).count("90%") == 2


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("Hurry.", "Be quick.", True),
        ("{repeats: 2}", "{repeats: 02, text: Go.}", True),
        ("20%", "0.2", True),
        ("Relax.}", "Relax.}\n        steps: {ratings: {title: Slowly}}", True),
        ("repeats: 2", "repeats: 3", False),
        ("20%", "30%", False),
        ("within", "within\n    order: shuffled", False),
        ("[instructions, ratings]", "[ratings]", False),
        ("Relax.}", "Relax.}\n        network: R -> W", False),
        ("[a, b]", "[a, b, c]", False),
    ],
)
def test_the_design_hash_follows_everything_but_text(tmp_path, old, new, is_same):
    settings = PACE + NUMBERS + "items: {repeat: ratings, scenarios: [a, b]}\n"
    designs = {load_design(tmp_path, text).design for text in (settings, settings.replace(old, new))}
    assert old in settings and (len(designs) == 1) == is_same
