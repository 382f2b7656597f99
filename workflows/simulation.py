"""Simulated participants, whose requests are validated and stored like real ones."""

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import urlencode

import httpx

from ..analysis.data.conditions import ITEM, Condition
from ..analysis.models import DEFAULT_RESPONSE_MODEL, Account, ModelLike, find_model
from ..analysis.simulation import PennyRule, Population, Respondent
from ..analysis.tasks.registry import TASKS
from ..experiment import InputError, Study, load_study
from ..experiment.steps.judgment_step import get_deadline_ms
from ..experiment.study.experienced_numbers import get_trial_numbers
from ..server.app import initialize_database
from ..server.participant_service import ParticipantService, Reply, StartRequest, generate_token
from ..server.storage.bootstrap import get_database_path
from ..server.storage.responses import Submission

MAX_BOTS = 1_000_000
BOT_BATCH_SIZE = 100
DEFAULT_RT_MS = 5000


def simulate(
    folder: str | os.PathLike[str],
    n: int = 60,
    model: ModelLike = "sampler",
    parameters: Mapping[str, float] | None = None,
    *,
    response_model: str = DEFAULT_RESPONSE_MODEL.name,
    seed: int = 0,
    pennies: PennyRule = "jitter",
    dropout: float = 0,
    url: str | None = None,
    database: str | None = None,
    replace: bool = False,
    advance: Callable[[int], None] = lambda _: None,
) -> int:
    """Add simulated participants (bots) to a study's simulated data.

    Parameters
    ----------
    folder : path-like
        The study directory.
    n : int
        The number of bots.
    model : str or Model
        The model that generates the responses.
    parameters : mapping of str to float, optional
        Values that replace the default parameters and noise settings, and the study's instructed numbers. A name such
        as "chain_length[pace=fast]" gives the value at one level of a factor.
    response_model : {"scale", "none", "log-odds"}
        How a belief becomes a rating or a share of pennies.
    seed : int
        The random seed.
    pennies : {"jitter", "round", "draw"}
        How expected counts become whole pennies.
    dropout : float
        The probability that a bot stops at a random screen.
    url : str, optional
        The URL of a running `serve --simulated`, to which the bots send their requests.
    database : str, optional
        A SQLite or PostgreSQL URL. By default, the SQLite file in the study's data directory.
    replace : bool
        Delete the study's simulated database first.
    advance : callable
        Called with the number of bots in each finished batch.

    Returns
    -------
    int
        The number of participants that the database now holds.

    Raises
    ------
    InputError
        If an argument is out of range, the model cannot answer a step, or the server refuses a bot.
    """
    study, population = load_study(folder), Population(model, parameters or {}, pennies, response_model=response_model)
    if not 1 <= n <= MAX_BOTS:
        raise InputError(f"n, the number of bots, must be from 1 to {MAX_BOTS:,}, got {n}.")
    if not 0 <= dropout <= 1:
        raise InputError(f"dropout must be from 0 to 1, got {dropout:g}.")
    if replace and (url or database):
        raise InputError("--replace clears only the study's own simulated database, not one at --url or --database.")
    population.validate_levels({**study.declared_factors, **({ITEM: list(study.items)} if study.items else {})})
    population.validate_networks(list(study.networks.values()))
    has_joint = population.model.has_joint or isinstance(population.model, Account)  # its bots are otherwise normative
    if not has_joint and any(step.needs_joint for step in study.step_variants):
        raise InputError(f"{population.model.name} has no distribution over states, so it can only give ratings.")
    if replace:
        database_path = get_database_path(Path(folder), simulated=True)
        for suffix in ("", "-wal", "-shm"):
            database_path.with_name(database_path.name + suffix).unlink(missing_ok=True)
    participant_count = 0
    with closing(
        _RemoteService(url) if url else _LocalService(initialize_database(folder, database, True), True)
    ) as service:
        for first in range(0, n, BOT_BATCH_SIZE):
            indices = range(first, min(n, first + BOT_BATCH_SIZE))
            bots = [_Bot(service, study, population, f"{seed} {index}", dropout) for index in indices]
            while active_bots := [bot for bot in bots if bot.remaining_answer_count]:
                for bot, reply in zip(
                    active_bots, service.submit_responses([bot.build_submission() for bot in active_bots]), strict=True
                ):
                    bot.screen = _require_success(reply)
            participant_count = bots[-1].number
            advance(len(bots))
    return participant_count


def describe_replacements(folder: str | os.PathLike[str], model: ModelLike) -> list[str]:
    """Return a sentence for each task of the study in which bots of `model` follow another model."""
    table_names, found = {step.table.name for step in load_study(folder).step_variants if step.table}, find_model(model)
    return [
        f"{found.name} is not a model of {task.label}, so there the bots followed {task.default_model.name}."
        for name, task in TASKS.items()
        if name in table_names and not task.supports_model(found)
    ]


class _Bot:
    def __init__(
        self, service: "_LocalService | _RemoteService", study: Study, population: Population, seed: str, dropout: float
    ) -> None:
        self.study, self.token, rng = study, generate_token(), Random(seed)
        start_request = StartRequest(token=self.token, bot=str(population), seed=rng.getrandbits(62))
        parameter = study.settings.recruiting.parameter
        query = urlencode({parameter: study.settings.recruiting.generate_id()} if parameter else {})
        self.screen = _require_success(service.start_session(start_request, query))
        screen_data = self.screen["shown"]
        if screen_data["version"] != study.version:
            raise InputError("The server runs another version of this study. Load your edits on its dashboard.")
        self.number = screen_data["number"]
        # Seeding with the participant number makes a second run with the same seed produce new responses.
        self.simulator = Respondent(population, Random(f"{seed} {self.number}"))
        trials = study.generate_schedule(screen_data["cell"], Random(0))["trials"]
        screen_count = sum(not trial.get("retry") for trial in trials) - 1
        self.remaining_answer_count = rng.randrange(screen_count) if rng.random() < dropout else screen_count
        minutes = _choose_duration(study.settings.analysis.min_minutes, study.settings.analysis.max_minutes)
        self.median_rt_ms = 60_000 * minutes / screen_count if minutes else DEFAULT_RT_MS

    def build_submission(self) -> tuple[str, Submission]:
        self.remaining_answer_count -= 1
        shown = self.screen["shown"]
        trial = shown["trial"]
        step, context = self.study.get_trial_step(shown, trial), self.study.get_trial_context(shown, trial)
        levels = {**context.levels, **({ITEM: context.item} if context.item else {})}
        self.simulator.condition = Condition(tuple(levels.items()), tuple(get_trial_numbers(context, trial).items()))
        form = dict(step.simulate_form(context, trial, self.simulator))
        # With this median and the spread below, about 4% of the responses miss a deadline.
        deadline_ms = get_deadline_ms(step, trial)
        median_rt_ms = min(self.median_rt_ms, deadline_ms / 2) if deadline_ms else self.median_rt_ms
        rt_ms = min(round(median_rt_ms * self.simulator.rng.lognormvariate(0, 0.4)), 2**31 - 1)
        return self.token, Submission(position=self.screen["position"], form=form, rt_ms=rt_ms, signs=[])


def _choose_duration(min_minutes: float | None, max_minutes: float | None) -> float | None:
    """Return a duration in minutes that the analysis plan's limits do not exclude, or None if it has no limits."""
    if min_minutes and max_minutes:
        return (min_minutes + max_minutes) / 2
    if max_minutes:
        return max_minutes / 2
    return 2 * min_minutes if min_minutes else None


class _LocalService(ParticipantService):
    def start_session(self, start_request: StartRequest, query: str, *, even_if_full: bool = True) -> Reply:
        return super().start_session(start_request, query, even_if_full=even_if_full)

    def close(self) -> None:
        self.database.close()


class _RemoteService:
    """An HTTP client with the same methods as the participant service."""

    def __init__(self, url: str) -> None:
        self._url, self._client = url, httpx.Client(timeout=60)

    def start_session(self, start_request: StartRequest, query: str) -> Reply:
        return self._post_json(f"start?{query}", start_request)

    def submit_responses(self, submissions: list[tuple[str, Submission]]) -> list[Reply]:
        return [self._post_json(f"p/{token}", submission) for token, submission in submissions]

    def close(self) -> None:
        self._client.close()

    def _post_json(self, address: str, body: StartRequest | Submission) -> Reply:
        try:
            response = self._client.post(f"{self._url.partition('?')[0].rstrip('/')}/{address}", json=body.model_dump())
        except (httpx.TransportError, httpx.InvalidURL) as error:
            raise InputError(f"Cannot reach the study at {self._url}: {error}") from None
        if response.headers.get("content-type") != "application/json":
            raise InputError(f"{self._url} is not a pennylab study: it answered with status {response.status_code}.")
        return response.status_code, response.json()


def _require_success(reply: Reply) -> dict[str, Any]:
    if reply[0] != 200:
        raise InputError(f"The server refused a bot: {reply[1].get('error')}")
    return reply[1]
