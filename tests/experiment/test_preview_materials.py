import pytest

from pennylab.server.preview_app import create_preview_app
from tests.support.studies import PROLIFIC, append_settings, make_study


def get_materials(study_directory):
    response = create_preview_app(study_directory, "secret").test_client().get("/secret/p/materials")
    assert response.status_code == 200
    return response.text


def test_materials_include_the_break_and_the_parsed_options(tmp_path):
    html = get_materials(make_study(tmp_path / "study", "every-step"))
    assert "Take a short break" in html
    assert "The 2 options of garden: (1) yes (2) no" in html
    assert "Your participant ID" not in html


@pytest.mark.parametrize(
    ("recruiting", "expected_texts"),
    [
        (PROLIFIC, ["Your Prolific ID", "NOTHANKS", "QUIZ2", "FULL3"]),
        ("recruiting: {id_parameter: pid}", ["Your participant ID"]),
        (
            "recruiting: {recruiter: sona, exits: {completed: 'https://example.org/?survey_code=X'}}",
            ["Please open the study from SONA"],
        ),
    ],
)
def test_materials_include_the_id_screen_and_the_exits(study, recruiting, expected_texts):
    html = get_materials(append_settings(study, recruiting))
    assert [text for text in expected_texts if text not in html] == []
