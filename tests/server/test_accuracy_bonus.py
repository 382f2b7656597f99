"""The bonus for accuracy, from the study file to the ledger."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pennylab.analysis import predict
from pennylab.experiment import InputError, load_study
from pennylab.experiment.causal.exact_inference import compute_true_probability
from pennylab.experiment.causal.network import Network
from pennylab.experiment.causal.query import Query
from pennylab.experiment.content.numbers import format_parameter_name
from pennylab.server import payments
from tests.support.http_client import HttpParticipant
from tests.support.prolific_dashboard import DRAFT_FORM, find_field
from tests.support.studies import build_prolific_link, edit_study

NUMBERS = "numbers: {base_rate: 0.2, strength: 0.5, background: 0.2}\n"
BONUS_STEP = "  - {kind: accuracy_bonus, amount: 2, currency: £}\n"
# The true answers are 60, 20 and 20.
RATINGS_STEP = "  - {kind: ratings, shuffle: false, show_intro: false, queries: [B|A=1, B|A=0, A|do(B=1)]}\n"


@pytest.fixture
def scored_study(prolific_study):
    edit_study(
        prolific_study,
        {"steps:\n": f"{NUMBERS}steps:\n", "  - {kind: debrief": f"{BONUS_STEP}{RATINGS_STEP}  - {{kind: debrief"},
    )
    return prolific_study


@pytest.mark.parametrize(
    ("settings", "ratings", "earned", "total"),
    [
        ("", (70, 31, 20), "1.33", "5.58"),
        ("", (0, 100, 100), "0.00", "4.25"),
        (", rule: linear, tolerance: 20", (60, 30, 45), "1.00", "5.25"),
    ],
)
def test_the_bonus_is_explained_then_shown_and_due(
    scored_study, open_replica, database, settings, ratings, earned, total
):
    edit_study(scored_study, {"currency: £": f"currency: £{settings}"})
    client = open_replica(database).client
    participant = HttpParticipant(client, build_prolific_link(1)).advance_until("up to £2.00 extra")
    assert ("within 10 points" in participant.html) == (not settings)
    participant.send({})
    for rating in ratings:
        assert "£" not in participant.html and payments(scored_study, "bonus", database=database) == ""
        participant.send({"rating": str(rating)})
    for page in (participant.html, client.get(participant.address).text):
        assert f"Your bonus for accuracy is £{earned}." in page
    assert payments(scored_study, "bonus", database=database) == f"{1:024x},{total}\n"


@pytest.mark.slow
def test_practice_earns_nothing_and_a_miss_counts_as_wrong(scored_study, open_replica, fake_prolific):
    practice = "  - {kind: ratings, id: practice, show_intro: false, queries: [B|A=1]}\n"
    edits = {BONUS_STEP: BONUS_STEP + practice, "£": "£, scored_steps: [ratings]", "shuffle:": "deadline: 60, shuffle:"}
    edit_study(scored_study, edits)
    dashboard = open_replica().publish_study()
    participant = dashboard.start_participant(1).advance_until("extra")
    assert "Some parts of the study do not count" in participant.html
    participant.advance_until('name="rating"')
    for form in ({"rating": "60"}, {"missed": "1"}, {"rating": "20"}, {"rating": "90"}):
        assert participant.send(form).status_code == 200
    dashboard.pay_due("bonus")
    fake_prolific.apply_pending()
    assert fake_prolific.get_bonuses() == {1: [425 + 67]}


def test_a_bonus_in_another_currency_than_the_workspaces_is_not_launched(scored_study, open_replica, fake_prolific):
    dashboard = open_replica().create_draft()
    edit_study(scored_study, {"£": "US$"})
    dashboard.load_edits()
    cost = find_field(dashboard.get("prolific-publish"), "cost")
    assert "in US$, but this workspace pays in GBP" in dashboard.post_action("prolific-publish", 400, cost=cost).text
    dashboard.post_action("prolific-delete-draft")
    assert "pays in GBP" in dashboard.post_action("prolific-draft", 400, **DRAFT_FORM).text
    assert not fake_prolific.studies


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({", background: 0.2": ""}, r"'numbers:' lacks background\[B\]"),
        ({"base_rate: 0.2": "base_rate: 0"}, r"the query B\|A=1 has no true answer"),
        ({"B|A=0": "member(A=1)"}, "has no true answer"),
        ({BONUS_STEP + RATINGS_STEP: RATINGS_STEP + BONUS_STEP}, "Nothing after this step can be scored"),
        ({"£": "£, scored_steps: [rating]"}, "scored_steps has 'rating'"),
    ],
)
def test_a_bonus_that_cannot_be_scored_is_refused(scored_study, edits, message):
    edit_study(scored_study, edits)
    with pytest.raises(InputError, match=message):
        load_study(scored_study)


@pytest.mark.slow
@given(st.lists(st.floats(0.05, 0.95), min_size=9, max_size=9))
def test_the_true_answers_equal_the_normative_model(values):
    network = Network.parse("A -> B, A & C -> D, B -> D, C -| B")
    probabilities = dict(zip((*network.variables, *network.links), values, strict=False))
    queries = ["A|D=1", "B=0|A=1,C=1", "A|D=1,do(B=0)", "B=1,C=0|D=1", "D|do(C=1)"]
    parameters = {format_parameter_name(subject, network): value for subject, value in probabilities.items()}
    actual = [compute_true_probability(network, probabilities, Query.parse(text, network)) for text in queries]
    assert actual == pytest.approx(predict(network, "normative", parameters, queries)["probability"].tolist())
