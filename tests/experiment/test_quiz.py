"""The generated quiz, checked against the joint distribution."""

from functools import cache
from itertools import permutations, product
from random import Random

import numpy as np
import pytest
from hypothesis import example, given, settings

from pennylab.experiment import Network
from pennylab.experiment.causal.network import Link
from pennylab.experiment.study.loader import load_stored_study
from pennylab.experiment.study.session_state import SessionState
from tests.support.networks import compute_true_joint, generate_networks

TOLERANCE = 1e-9
INDIRECT_PATH = "A & B -> E, A -> C, C -> E"


def open_quiz(network, trial=None):
    variables = ", ".join(f"{name}: {name}" for name in Network.parse(network).variables)
    text = (
        f"title: t\nnetwork: {network}\nsteps: [{{kind: quiz}}, {{kind: debrief}}]\n"
        f"domains: {{d: {{variables: {{{variables}}}, mechanisms: {{}}}}}}"
    )
    study = load_stored_study({"study.yaml": text.encode()})
    schedule = study.generate_schedule(study.cells[0], Random(0))
    schedule["trials"][0] = trial or schedule["trials"][0]
    return SessionState(study, schedule)


def list_graded_options(quiz):
    """For each question key, every option on the screen and whether submitting it is recorded as correct."""
    shown = quiz.step.shuffle_questions(quiz.context, quiz.trial)
    form = {field: "0" for field, _, _ in shown}
    return {
        question.key: {
            option: quiz.parse_response(form | {field: str(index)}).record[question.key]["correct"]
            for index, option in enumerate(options)
        }
        for field, question, options in shown
    }


@cache
def compute_causal_effects(network, cause, effect, fixed=(), base_rate=0.5):
    """P(effect | do(cause = 1, fixed)) - P(effect | do(cause = 0, fixed)), with each link's strength at 0 or 0.95."""
    intervened = {cause, *dict(fixed)}
    mutilated = Network(network.variables, tuple(link for link in network.links if link.effect not in intervened))
    columns = dict(zip(network.variables, np.array(network.states).T, strict=True))
    matches = np.all([columns[cause] >= 0, *(columns[name] == value for name, value in fixed)], axis=0)
    differences = []
    for strengths in product((0, 0.95), repeat=len(mutilated.links)):
        parameters = {f"strength[{link}]": s for link, s in zip(mutilated.links, strengths, strict=True)}
        joint = compute_true_joint(
            mutilated, parameters | {"strength": 0, "base_rate": base_rate, "background": base_rate}
        )
        absent, present = (np.average(columns[effect], weights=joint * matches * (columns[cause] == v)) for v in (0, 1))
        differences.append(present - absent)
    return np.array(differences)


def is_possible(network, claim):
    """Whether one of the claim's causes, with the others present, can move its effect in the claimed direction."""
    for cause in claim.causes:
        fixed = tuple((other, 1) for other in claim.causes if other != cause)
        differences = compute_causal_effects(network, cause, claim.effect, fixed)
        if np.any((-differences if claim.inhibits else differences) > TOLERANCE):
            return True
    return False


def has_direct_effect(network, cause, effect):
    fixed = tuple((name, 1) for name in network.variables if name not in (cause, effect))
    return np.any(np.abs(compute_causal_effects(network, cause, effect, fixed)) > TOLERANCE)


@pytest.mark.slow
@settings(max_examples=60)
@given(generate_networks(most=4))
@example(Network.parse(INDIRECT_PATH))
@example(Network.parse("A -> B, B -> C"))
@example(Network.parse("A -> B, B -| C"))
@example(Network.parse("A -> E, A -> C, C -| E"))
@example(Network.parse("A & B -> E, A -| C, C -| E"))
@example(Network.parse("A & B -> E, A -> C, C & D -> E"))
@example(Network.parse("A & B -> E, A -> B"))
@example(Network.parse("A & B -> E, A -> C, B & C -> E"))
def test_grading_agrees_with_the_joint_distribution(network):
    quiz = open_quiz(network)
    cause_sets = {*(link.causes for link in network.links), *((name,) for name in network.variables)}
    claims = {
        quiz.context.describe_link(claim): claim
        for claim in (Link(*parts) for parts in product(cause_sets, network.variables, (False, True)))
    }
    for key, options in list_graded_options(quiz).items():
        kind, *names = key.split()
        assert sum(options.values()) == 1 < len(options)
        if kind == "alone":
            cause, other, effect = names
            # "Yes" must hold with no other variable present, and "No" must hold whichever are present.
            base_rate, threshold = (1e-6, 0.5) if options["Yes."] else (0.5, TOLERANCE)
            differences = compute_causal_effects(network, cause, effect, ((other, 0),), base_rate)
            assert np.any(differences > threshold) == options["Yes."], key
        elif kind == "unlinked":
            assert options[quiz.context.format_message("quiz_unlinked")]
            assert not any(has_direct_effect(network, *pair) for pair in permutations(names))
        for option in options.keys() & claims.keys():
            assert is_possible(network, claims[option]) == options[option], (key, option)


@pytest.mark.parametrize(("network", "expected"), [(INDIRECT_PATH, True), ("A & B -> E", False)])
def test_a_joint_cause_works_alone_only_through_another_path(network, expected):
    assert list_graded_options(open_quiz(network))["alone A B E"] == {"Yes.": expected, "No.": not expected}


def test_no_other_grade_is_offered_where_a_second_path_exists():
    options = list_graded_options(open_quiz("A -weak-> E, A -strong-> C, C -strong-> E"))
    assert not any("nearly always" in option for option in options["link A-weak->E"])
    assert any("only sometimes" in option for option in options["link A-strong->C"])


def test_a_stored_attempt_keeps_its_option_indexes_and_accepts_defensible_options():
    """A page that was opened before an upgrade submits indexes into this order, which is fixed for the seed."""
    options = list_graded_options(open_quiz(INDIRECT_PATH, {"step": "quiz", "attempt": 1, "seed": 7}))
    assert list(options)[3:6] == ["unlinked A B", "alone A B E", "values A"]
    assert list(options["alone A B E"].items()) == [("No.", False), ("Yes.", True)]
    options = list_graded_options(open_quiz("A -> B, B -> C", {"step": "quiz", "attempt": 1, "seed": 7}))
    assert list(options["unlinked A C"].items()) == [
        ("Neither has a direct effect on the other.", True),
        ("High C can cause high A.", False),
        ("High A can prevent high C.", False),
        ("High A can cause high C.", True),
    ]
