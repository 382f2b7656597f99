"""Uses the editor over HTTP, as its page does."""

import html
import re

from pennylab.experiment import new_study
from pennylab.server.editor.app import create_editor_app
from pennylab.server.editor.sections import SECTIONS
from pennylab.server.editor.study_source import get_value, read_data
from pennylab.server.editor.study_store import StudyStore, compute_revision

FORM_SECTIONS = [name for name in SECTIONS if name != "design"]  # which would start a subprocess


class EditorClient:
    def __init__(self, directory, template=None):
        if template:
            new_study(directory, template)
        self.directory, self.path = directory, directory / "study.yaml"
        self.http = create_editor_app(directory, "secret").test_client()

    def get_page(self, url):
        response = self.http.get(f"/secret/{url}")
        assert response.status_code == 200
        return response.text

    def get_revision(self):
        return compute_revision(StudyStore(self.directory).read_files()) if self.path.exists() else ""

    def send_edit(self, action, path=(), value="", *, url="basics", status=200, **fields):
        body = {"revision": self.get_revision(), "action": action, "path": path, "value": value} | fields
        response = self.http.post(f"/secret/{url}", json=body)
        assert response.status_code == status, re.findall('data-notice="(.*?)"', response.text)
        return html.unescape(response.text)

    def read_value(self, *path):
        return get_value(read_data(self.path.read_bytes()), path)

    def list_urls(self):
        steps = [f"steps?entry={index}" for index in range(len(self.read_value("steps")))]
        return FORM_SECTIONS + steps
