"""Uses the dashboard's Prolific pages through their routes, against the fake."""

import html
import re
from datetime import timedelta

from sqlalchemy import select

from pennylab.server.storage.schema import payment_batches
from tests.support.dashboard_client import DashboardClient
from tests.support.fake_prolific import PROJECT_ID, TOKEN, WORKSPACE_ID
from tests.support.http_client import HttpParticipant

SHORT_STUDY = """title: Short
network: A -> B
domains:
  lawn:
    variables: {A: {name: rain}, B: {name: growth}}
    mechanisms: {A -> B: Rain waters the lawn.}
recruiting:
  recruiter: prolific
  target: 50
  exits: {completed: DONE1, declined: NOTHANKS, full: FULL3}
  bonus: {completed: 4.25, declined: 0.1}
steps:
  - {kind: consent, text: Do you agree?}
  - {kind: debrief, text: Thank you.}
"""
DRAFT_FORM = {
    "project": f"{WORKSPACE_ID}/{PROJECT_ID}",
    "name": "Short",
    "description": "A short study.",
    "url": "https://lab.example.org/short",
    "places": "50",
    "minutes": "15",
    "reward": "2.25",
    "devices": ["desktop", "mobile"],
}


def find_field(response, name):
    match = re.search(f'name="{name}" value="(.+?)"', response.text)
    return match and html.unescape(match[1])


def backdate_batches(database):
    """Makes every batch older than the settlement timeout."""
    with database.begin_write() as connection:
        for batch in connection.execute(select(payment_batches)).all():
            times = {
                "created_at": batch.created_at - timedelta(hours=2),
                "updated_at": batch.updated_at - timedelta(hours=2),
            }
            connection.execute(payment_batches.update().filter_by(id=batch.id).values(times))


class ProlificDashboard(DashboardClient):
    def __init__(self, fake, *arguments, **options):
        super().__init__(*arguments, **options)
        self.fake = fake

    def post_form(self, action, **form):
        return self.client.post(f"/dashboard/prolific-{action}", data={"csrf": self.csrf, **form})

    def create_draft(self, **form):
        self.post_action("prolific-connect", token=TOKEN)
        self.post_action("prolific-draft", **DRAFT_FORM | form)
        return self

    def publish_study(self, **form):
        self.create_draft(**form).post_action("prolific-publish", cost=find_field(self.get("prolific-publish"), "cost"))
        self.fake.apply_pending()
        return self

    def refresh_page(self):
        self.post_action("prolific-refresh")
        return self.read("prolific")

    def start_participant(self, number):
        return HttpParticipant(self.client, "?" + self.fake.start_submission(number).partition("?")[2])

    def complete_participants(self, *numbers):
        for number in numbers:
            self.start_participant(number).advance_until()
            self.fake.enter_code(number, "DONE1")

    def request_quote(self, kind):
        """The signed quote, or None if the review was refused."""
        return find_field(self.post_form("review", kind=kind), "quote")

    def pay_due(self, kind, expect=303):
        return self.post_action("prolific-confirm", expect, quote=self.request_quote(kind))
