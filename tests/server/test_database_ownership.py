"""Two studies that are given one database."""

import shutil

import pytest

from pennylab.experiment import InputError, load_study
from pennylab.server import create_app
from pennylab.server.storage.schema import state
from pennylab.workflows import load_tables
from tests.support.studies import PROLIFIC, append_settings, edit_study, make_study

NEW_TITLE = {"title: Reasoning about causes": "title: Another study"}
NEW_DESIGN = {"count: 50": "count: 40"}


def get_served_version(study, database):
    return load_tables(study, database=database)["versions"].query("current")["version"].item()


def assert_is_served(study, database, **options):
    create_app(study, database, **options).extensions["database"].close()
    assert get_served_version(study, database) == load_study(study).version


@pytest.mark.slow
@pytest.mark.parametrize("edits", [NEW_TITLE, NEW_DESIGN])
def test_a_second_study_is_refused_until_it_is_declared_an_edit(study, database, app, tmp_path, cli, edits):
    edit_study(other := shutil.copytree(study, tmp_path / "other"), edits)
    for command in (["serve", "--port", 0], ["worker"], ["export", "--out", "out"], ["password"], ["backup"]):
        cli(*command, other, "--database", database, fails="--same-study")
    assert get_served_version(study, database) == load_study(study).version
    assert_is_served(other, database, same_study=True)
    assert_is_served(append_settings(other, "# edited"), database)


@pytest.mark.slow
def test_edits_replicas_and_a_moved_directory_are_accepted(study, database, app, tmp_path):
    edit_study(study, NEW_TITLE | NEW_DESIGN)
    assert_is_served(study, database)
    assert_is_served(shutil.copytree(study, tmp_path / "replica"), database)
    assert_is_served(append_settings(study, "# edited"), database)
    assert_is_served(moved := append_settings(study.rename(tmp_path / "moved"), "# edited again"), database)
    assert not (moved / "data").exists()


@pytest.mark.slow
def test_a_new_study_from_the_same_template_does_not_revert_an_edit(study, database, app, tmp_path):
    assert_is_served(append_settings(study, "# edited"), database)
    with pytest.raises(InputError, match="belongs to another study"):
        create_app(make_study(tmp_path / "other"), database)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("template", "edits"),
    [("every-step", {}), ("chain", {}), ("time-pressure", {}), ("default", {"interest rates": "tax rates"})],
)
def test_another_study_at_the_same_path_is_refused(study, template, edits, tmp_path):
    assert_is_served(study, url := f"sqlite:///{tmp_path}/external.sqlite")
    shutil.rmtree(study)
    with pytest.raises(InputError, match="belongs to another study"):
        create_app(make_study(study, template, edits), url)


@pytest.mark.slow
def test_new_completion_codes_are_an_edit(study, database, app):
    [code] = load_study(study).get_secrets()
    edit_study(study, {f"    code: {code}\n": "", "It takes up to 15": "It takes up to 20"})
    assert_is_served(append_settings(study, PROLIFIC), database)


@pytest.mark.slow
def test_a_database_without_a_recorded_owner_accepts_only_its_study(study, database, app, tmp_path):
    with app.extensions["database"].begin_write() as connection:
        connection.execute(state.update().values(study_directory=None))
    with pytest.raises(InputError, match="belongs to another study"):
        create_app(make_study(tmp_path / "other", edits=NEW_DESIGN), database)
    assert_is_served(append_settings(study, "# edited"), database)


@pytest.mark.slow
def test_a_copy_with_its_own_data_directory_is_independent(study, tmp_path):
    assert_is_served(study, None)
    edit_study(copy := shutil.copytree(study, tmp_path / "copy"), NEW_TITLE | NEW_DESIGN)
    assert_is_served(copy, None)
    with pytest.raises(InputError, match="belongs to another study"):
        create_app(copy, f"sqlite:///{study}/data/real.sqlite")
