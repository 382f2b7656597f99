import pytest

from pennylab.server import create_app
from tests.support.fake_prolific import start_fake_prolific
from tests.support.prolific_dashboard import SHORT_STUDY, ProlificDashboard


@pytest.fixture
def fake_prolific(tmp_path):
    with start_fake_prolific(tmp_path, poll_seconds=0.1) as fake:
        yield fake


@pytest.fixture
def prolific_study(tmp_path):
    (study_directory := tmp_path / "short").mkdir()
    (study_directory / "study.yaml").write_text(SHORT_STUDY)
    return study_directory


@pytest.fixture
def open_replica(fake_prolific, prolific_study):
    """Returns a function that creates an application, and a logged-in dashboard client with its `database`."""
    databases = []

    def create_dashboard(url=None, simulated=False):
        app = create_app(prolific_study, url, simulated=simulated)
        dashboard = ProlificDashboard(fake_prolific, app.test_client(), prolific_study, url, simulated)
        dashboard.database = app.extensions["database"]
        databases.append(dashboard.database)
        return dashboard

    yield create_dashboard
    for database in databases:
        database.close()
