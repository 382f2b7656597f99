"""Validation of submitted fields, through the participant's routes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pennylab.experiment.content.wording import default_wording
from pennylab.server import create_app
from pennylab.workflows import load_tables
from tests.support.http_client import HttpParticipant

STUDY = """
title: Fields
network: A -> E, B -> E
steps:
  - kind: consent
    text: Take part if you like.
  - kind: questionnaire
    questions:
      - {id: income, type: number, ask: "Income?", min: -5}
      - {id: remarks, type: text, ask: "Remarks?", optional: true}
      - {id: effort, type: scale, ask: "Effort?", optional: true}
  - kind: debrief
domains:
  garden: {variables: {A: rain, B: wind, E: cold}, mechanisms: {A -> E: It cools., B -> E: It chills.}}
"""


@pytest.fixture(scope="module")
def study_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("fields")
    (directory / "study.yaml").write_text(STUDY)
    return directory


@pytest.fixture(scope="module")
def open_questionnaire(study_directory):
    app = create_app(study_directory)

    def create_visitor():
        visitor = HttpParticipant(app.test_client())
        visitor.send({"consent": "1"})
        return visitor

    yield create_visitor
    app.extensions["database"].close()


@pytest.fixture(scope="module")
def visitor(open_questionnaire):
    """Shared by the tests whose submissions are all rejected."""
    return open_questionnaire()


@pytest.mark.parametrize(("field", "length", "limit"), [("q0", 9000, 32), ("q0", 32, 32), ("q1", 2000, 2000)])
def test_an_oversized_field_is_rejected_by_its_length(visitor, field, length, limit):
    response = visitor.send({"q0": "1", field: "1" * length + "x"})
    expected = default_wording()["text_too_long"].format(limit=limit)
    assert (response.status_code, response.json) == (422, {"error": expected, "field": field})


@pytest.mark.parametrize(
    ("text", "key"),
    [
        *((text, "number_ambiguous") for text in ("45,000", "45.000", "45 000", "1,000,000", "1,00,000", "1'200.50")),
        *((text, "number_unreadable") for text in ("$45", "ten", "1e3", "nan", "3-4")),
        ("-6", "number_needed"),
    ],
)
def test_a_rejected_number_gets_a_message_that_names_the_cause(visitor, text, key):
    assert visitor.send({"q0": text}).json["error"] == default_wording()[key].format(low=-5, high=1_000_000)


@given(st.integers(1000, 999_999), st.sampled_from(",. '\u202f"))
def test_a_number_with_digit_grouping_is_never_stored(visitor, number, separator):
    response = visitor.send({"q0": f"{number:,}".replace(",", separator)})
    assert response.json["error"] == default_wording()["number_ambiguous"]


def test_unambiguous_numbers_are_stored(open_questionnaire, study_directory):
    expected = {"45000": 45000, "2,5": 2.5, "0.125": 0.125, "1.2500": 1.25, "-.5": -0.5, "٣٫٥": 3.5}
    for text in expected:
        assert open_questionnaire().send({"q0": text}).status_code == 200
    answers = load_tables(study_directory)["questionnaire"].query("question == 'income'")["answer"]
    assert answers.astype(float).tolist() == list(expected.values())
