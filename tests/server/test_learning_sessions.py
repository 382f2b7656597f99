"""Sessions whose screens depend on earlier answers: what the browser gets, what is stored, and the bonus."""

import json
import re
from random import Random

import pytest

from pennylab import load_study, load_tables
from pennylab.experiment.study.session_state import SessionState
from pennylab.server import create_app
from pennylab.server.pages.renderer import build_screen_payload
from pennylab.server.preview_app import create_preview_app
from tests.support.http_client import HttpParticipant
from tests.support.learning_studies import BONUS, format_interventions_step, write_study


@pytest.fixture
def start_session(tmp_path, database):
    """Returns a function that serves a study of the given steps, and returns a participant at its second screen."""
    databases = []

    def create_participant(*steps):
        app = create_app(write_study(tmp_path / "s", *steps), database)
        databases.append(app.extensions["database"])
        participant = HttpParticipant(app.test_client(), rt_ms=900)
        participant.send({})
        return participant

    yield create_participant
    for each in databases:
        each.close()


def read_outcomes(html):
    """Return the rows of the table of tests, as the export writes an outcome."""
    values = [int(value == "on") for value in re.findall(r'class="value[^>]*>\w+ (on|off)<', html)]
    return ["A={},B={},C={}".format(*values[first : first + 3]) for first in range(0, len(values), 3)]


def test_an_outcome_survives_a_reload_a_repeat_and_a_changed_answer(start_session, tmp_path, database):
    participant = start_session(format_interventions_step("tests: 8, base_rate: 50%, background: 50%"))
    for test in range(8):
        position, form = participant.position, {"intervention": str(test % 3)}
        participant.send(form)
        shown = read_outcomes(participant.html)
        assert len(shown) == test + 1
        assert read_outcomes(participant.client.get(participant.address).text) == shown
        repeated = participant.send(form, position=position)
        changed = participant.send({"intervention": str((test + 1) % 3)}, position=position)
        assert (repeated.status_code, changed.status_code) == (200, 409)
        assert read_outcomes(repeated.json["html"]) == read_outcomes(changed.json["html"]) == shown
    participant.send({"choice": "1"})
    table = load_tables(tmp_path / "s", database=database)["interventions"]
    assert table["outcome"][:8].tolist() == shown
    assert table["intervention"][:3].tolist() == ["do(A=1)", "do(B=1)", "do(C=1)"]
    choice = table.iloc[8]
    assert choice["chosen_network"] == choice["candidates"].split(" vs ")[1]
    assert choice["correct"] == (choice["chosen_network"] == choice["true_network"])


def test_stopping_early_keeps_the_tests_and_a_true_choice_earns_the_bonus(start_session, tmp_path, database):
    participant = start_session(BONUS, format_interventions_step("strength: 1, can_stop: true, feedback: true"))
    participant.send({})
    assert participant.send({"intervention": "3"}).status_code == 422  # stopping needs one test
    participant.send({"intervention": "1"})
    participant.send({"intervention": "3"})
    (outcome,) = read_outcomes(participant.html)
    diagrams = re.findall(r'aria-label="(.*?)"', participant.html)
    is_chain = ["Blue on can cause gold on" in diagram for diagram in diagrams]
    participant.send({"choice": str(is_chain.index(outcome == "A=0,B=1,C=1"))})
    assert "You were right." in participant.html
    participant.send({})
    assert participant.ended and "$2.00" in participant.html
    assert load_tables(tmp_path / "s", database=database)["interventions"]["test"].count() == 1


def test_predictions_get_feedback_and_are_exported_and_scored(start_session, tmp_path, database):
    step = "{kind: experience, predict: C, shuffle: false, cases: {A C: 3, A: 1}}"
    participant = start_session(BONUS, step, "{kind: ratings, show_intro: false, queries: [C|A=1]}")
    participant.send({})
    for expected in ["You were right."] * 3 + ["Not this time."]:
        participant.send({"prediction": "0"})
        assert expected in participant.html and expected in participant.client.get(participant.address).text
        participant.send({})
    participant.send({"rating": "60"}, rt_ms=5000)
    assert "$1.60" in participant.html  # three predictions and the rating, of five answers
    tables = load_tables(tmp_path / "s", database=database)
    assert tables["experience"]["case"].tolist() == ["A=1,B=0,C=1"] * 3 + ["A=1,B=0,C=0"]
    assert tables["experience"]["similar_present"].tolist() == [0, 1, 2, 3]
    assert tables["ratings"]["instructed"][0].startswith("base_rate[A]=1,base_rate[B]=0,")
    assert "speeding" not in str(tables["participants"]["flags"][0])


def test_a_screen_does_not_depend_on_what_is_not_yet_due(tmp_path):
    study = load_study(write_study(tmp_path, format_interventions_step(), "{kind: experience, predict: C}"))
    schedule = study.generate_schedule(study.cells[0], Random(0))
    changed = json.loads(json.dumps(schedule))
    positions = [index for index, trial in enumerate(changed["trials"]) if "true" in trial or "history" in trial]
    for trial in (changed["trials"][position] for position in positions):
        if "true" in trial:
            trial["true"] ^= 1
            trial["outcomes"] = {name: 7 - state for name, state in trial.get("outcomes", {}).items()}
        else:
            trial["state"] ^= 1  # the value of C
    assert len(positions) == 44
    for position in positions:
        states = (SessionState(study, each, position) for each in (schedule, changed))
        original, other = map(build_screen_payload, states)
        assert original == other


def test_the_preview_keeps_the_tests_so_far(tmp_path):
    client = create_preview_app(write_study(tmp_path, format_interventions_step("strength: 1")), "key").test_client()
    for position in (1, 2):
        client.post(f"/key/p/0-{position}", json={"position": position, "form": {"intervention": "2"}, "rt_ms": 1})
    assert read_outcomes(client.get("/key/p/0-3").text) == ["A=0,B=0,C=1"] * 2
