"""Uses the dashboard through its routes, without a browser."""

import html
import re
import time

from pennylab.server import password


class DashboardClient:
    """`client` is Flask's test client, or an httpx client with a base URL."""

    def __init__(self, client, study, database=None, simulated=False):
        self.client, secret = client, password(study, database=database, simulated=simulated)
        self.login = client.post("/dashboard/login", data={"password": secret})
        self.cookie = self.login.headers["Set-Cookie"].partition("=")[0]
        self.csrf = re.search(r'name="csrf" value="(.+?)"', self.get("people").text)[1]

    def get(self, page=""):
        return self.client.get(f"/dashboard/{page}")

    def read(self, page=""):
        """Return the page's text, without markup."""
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.get(page).text)).split())

    def post_action(self, action, expect=303, **form):
        response = self.client.post(f"/dashboard/{action}", data={"csrf": self.csrf, **form})
        assert response.status_code == expect, response.text
        return response

    def read_counts(self):
        found = re.findall(r'data-count="(\w+)">([\d,]+)', self.get().text)
        return {name: int(count.replace(",", "")) for name, count in found if count != "0"}

    def load_edits(self):
        self.post_action("edits", version=re.search(r'name="version" value="(\w+)"', self.get("edits").text)[1])

    def wait_for(self, pattern, seconds=240):
        deadline = time.monotonic() + seconds
        while not re.search(pattern, words := self.read()):
            assert time.monotonic() < deadline, words
            time.sleep(0.3)
        return words
