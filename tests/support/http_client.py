"""An HTTP client that completes a study through the participant routes."""

import html
import json
import re


class PageParser:
    """Parses screens, and accumulates the instruction text from which it answers the quiz."""

    html, position, ended, instruction_text = "", 0, False, ""

    def parse_page(self, page):
        self.html, self.ended = page, "data-ended" in page
        self.position = int(re.search(r'data-position="(\d+)"', page)[1])

    def parse_reply(self, reply):
        self.position, self.html, self.ended = (reply[key] for key in ("position", "html", "ended"))

    @property
    def is_timer_due(self):
        return 'data-phase="ready"' in self.html

    def build_random_form(self, rng):
        """A random valid answer to the current screen of any task. One timed judgment in five is missed."""
        if 'name="missed"' in self.html and rng.random() < 0.2:
            return {"missed": "1"}
        if 'name="box0"' in self.html:
            boxes = rng.choices(range(8), k=50)
            return {f"box{box}": str(boxes.count(box)) for box in range(8)}
        form = {"rating": str(rng.randrange(101))} if 'name="rating"' in self.html else {}
        for field in ("comparison", "prediction", "intervention", "choice", "confidence"):
            if values := re.findall(f'name="{field}" value="(\\d+)"', self.html):
                form[field] = rng.choice(values)
        return form or self.build_default_form()

    def build_default_form(self):
        """A valid answer to the default study's current screen."""
        if 'name="consent"' in self.html:
            return {"consent": "1"}
        if 'name="box0"' in self.html:
            return {"box0": "20", "box3": str(int(re.search(r'data-count="(\d+)"', self.html)[1]) - 20)}
        if 'name="rating"' in self.html:
            return {"rating": str(self.position)}
        if 'name="q0"' not in self.html:
            self.instruction_text += html.unescape(self.html).lower()
        form = {}
        for field, value, text in re.findall(r'name="(q\d+)" value="(\d+)".*?<span>(.*?)<', self.html, re.DOTALL):
            if text.startswith(("Neither", "Yes")):
                form.setdefault(field, value)
            elif text != "No." and all(part in self.instruction_text for part in text.lower().split(" or ")):
                form[field] = value
        return form


class HttpParticipant(PageParser):
    """`client` is Flask's test client, or an httpx client with a base URL."""

    def __init__(self, client, query="", token=None, **defaults):
        """`defaults` overrides the `rt_ms`, `signs` or other fields sent with every response."""
        self.client, self.defaults = client, {"rt_ms": 2400, "signs": []} | defaults
        self.token = token or re.search(r'data-token="(.+?)"', client.get(f"/{query}").text)[1]
        self.address = "/" + json.loads(client.post(f"/start{query}", json={"token": self.token}).text)["address"]
        self.parse_page(client.get(self.address).text)

    def send(self, form, **overrides):
        response = self.client.post(
            self.address, json={"position": self.position, "form": form} | self.defaults | overrides
        )
        if response.status_code == 200:
            self.parse_reply(json.loads(response.text))
        return response

    def advance_until(self, marker=None):
        while not self.ended and not (marker and marker in self.html):
            assert self.send(self.build_default_form()).status_code == 200
        return self

    def start_timer(self):
        response = self.client.post(f"{self.address}/timer", json={"position": self.position, "keys": ["key"]})
        self.html = json.loads(response.text)["question"]

    def send_random_answers(self, rng, marker=None):
        """Like `advance_until`, for a study with any tasks. A timer is started before `marker` is looked for."""
        while not self.ended:
            if self.is_timer_due:
                self.start_timer()
            if marker and marker in self.html:
                break
            assert self.send(self.build_random_form(rng)).status_code == 200
        return self

    def fail_quiz(self):
        while not self.ended:
            self.fail_quiz_attempt()
        return self

    def fail_quiz_attempt(self):
        form = self.advance_until('name="q0"').build_default_form()
        return self.send(form | {"q0": "0" if form["q0"] != "0" else "1"})
