"""A manual replacement for the clock of the server's deadline timers."""

from datetime import timedelta

from pennylab.server.storage import timers


class ServerClock:
    def __init__(self, monkeypatch):
        self.now = timers.get_utc_now()
        monkeypatch.setattr(timers, "get_utc_now", lambda: self.now)

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)
