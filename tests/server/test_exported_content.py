"""An export removes codes and nothing else, and keeps variables apart from fixed columns."""

import pytest

from pennylab.experiment import load_study
from pennylab.experiment.study.loader import load_stored_study
from pennylab.server import create_app, export
from pennylab.server.storage.admin_operations import activate_version
from pennylab.workflows import load_tables
from tests.support.http_client import HttpParticipant

STUDY = """title: Our 100 pennies  # Größe
network: {variable} -> B
domains: {{d: {{variables: {{{variable}: a, B: b}}, mechanisms: {{}}}}}}
steps:
  - {{kind: consent, text: You will place 100 pennies.}}
  - {{kind: pennies, count: 100}}
  - kind: debrief
    code: {code}  # the code is {code}
    text: Please enter {code} on the other site.
"""


def export_study_file(directory, content):
    (directory / "study.yaml").write_bytes(content)
    create_app(directory)
    export(directory, directory / "export", workbook=False)
    [exported] = directory.glob("export/study/*/study.yaml")
    return exported


@pytest.mark.parametrize("code", ["100", "pennies", "B", "consent", "C1A2B3C4"])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_only_the_code_is_removed(tmp_path, code, encoding, newline):
    template = STUDY.replace("\n", newline)
    exported = export_study_file(tmp_path, template.format(variable="A", code=code).encode(encoding))
    assert exported.read_bytes().decode() == template.format(variable="A", code="REMOVED_completed")
    assert load_study(exported.parent).design == load_study(tmp_path).design


def test_an_exit_is_removed_from_aliases_comments_and_prose(tmp_path):
    text = STUDY.format(variable="A", code="C1A2B3C4").replace("You will", "Remember C1A2B3C4. You will") + (
        "factors: {f: {levels: {x: {words: {secret: C1A2B3C4}}, y: {words: {secret: none}}}}}\n"
        "recruiting:\n  recruiter: sona\n  Exits:\n    # token abc123\n"
        "    completed: &credit 'https://s.example/?credit_token=abc123&survey_code=XXXX'\n    failed_quiz: *credit\n"
    )
    text = text.replace("other site.", "other site, with {secret}.")
    content = export_study_file(tmp_path, text.encode()).read_bytes()
    assert b"abc123" not in content and b"C1A2B3C4" not in content
    assert load_stored_study({"study.yaml": content}).settings.recruiting.exits.failed_quiz.startswith("REMOVED_")


@pytest.mark.parametrize("variable", ["design", "version", "exclusion", "query", "Design"])
def test_a_stored_variable_named_like_a_fixed_column_overwrites_nothing(tmp_path, variable):
    (tmp_path / "study.yaml").write_text(STUDY.format(variable="A", code="X1"), "utf-8")
    app = create_app(tmp_path)
    stored = load_stored_study({"study.yaml": STUDY.format(variable=variable, code="X1").encode()})
    activate_version(app.extensions["database"], stored)
    HttpParticipant(app.test_client()).advance_until()
    pennies = load_tables(tmp_path)["pennies"]
    assert sorted(pennies[f"variable.{variable}"]) == [0, 0, 1, 1] and pennies["pennies"].sum() == 100
    assert (set(pennies["design"]), set(pennies["version"])) == ({stored.design}, {stored.version})
    assert not {"exclusion", "query", "Design"} & set(pennies.columns)
