"""Renders screens and pages. Every URL is relative, so the study works under any path prefix."""

import hashlib
from collections.abc import Callable, Hashable
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, PrefixLoader, StrictUndefined
from markupsafe import Markup

from ...experiment import Study
from ...experiment.config.study_directory import IMAGE_TYPES
from ...experiment.content.markdown import capitalize_sentence, to_html
from ...experiment.steps import KINDS
from ...experiment.steps.judgment_step import JudgmentStep, get_deadline_ms
from ...experiment.study.session_state import SessionState
from ...experiment.table_schema import COMPLETED
from .assets import get_assets_path, load_assets
from .diagram_layout import layout_diagram

_STEP_TEMPLATES = PrefixLoader({kind: PackageLoader(step.__module__, ".") for kind, step in KINDS.items()})
_JINJA = Environment(
    loader=ChoiceLoader([PackageLoader(__name__), _STEP_TEMPLATES]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_JINJA.filters |= {
    "sentence": capitalize_sentence,
    "filled": lambda text, context: context.substitute_placeholders(text),
}


@lru_cache(maxsize=4096)
def _get_cache_entry(*key: Hashable) -> list[str]:
    return []


def _render_once(*key: Hashable, caller: Callable[[], str]) -> str:
    """`{% call once(...) %}` renders its body only the first time. The key must hold all that the body depends on."""
    if not (entry := _get_cache_entry(*key)):
        entry.append(caller())
    return entry[0]


_JINJA.globals.update(layout_diagram=layout_diagram, once=_render_once)  # pyright: ignore[reportArgumentType, reportCallIssue]


class MarkdownRenderer:
    """Renders a study's Markdown, in the templates' `markdown(...)`."""

    def __init__(self, study: Study) -> None:
        self._version = study.version
        # Served under a hash, so that no file name reveals a condition and no URL needs escaping.
        self._names = {
            path: hashlib.sha256(path.encode()).hexdigest()[:12] + suffix
            for path in study.files
            if (suffix := PurePosixPath(path).suffix.lower()) in IMAGE_TYPES
        }
        self.images = {name: study.files[path] for path, name in self._names.items()}

    def __call__(self, markdown: str) -> Markup:
        return Markup(to_html(markdown, self.get_image_url))

    def get_image_url(self, path: str) -> str:
        return f"../files/{self._version}/{self._names.get(path, '')}"


get_markdown_renderer: Callable[[Study], MarkdownRenderer] = lru_cache(maxsize=64)(MarkdownRenderer)


def render_screen(
    session_state: SessionState, recruiter_id: str | None = None, *, printing: bool = False, timer_started: bool = False
) -> Markup:
    """Render the current screen. The stimulus of a trial with a deadline is withheld until `timer_started`."""
    step, trial = session_state.step, session_state.trial
    variables = {"step": step, "context": session_state.context, "trial": trial, "status": session_state.status}
    variables |= {"study": session_state.study, "recruiter_id": recruiter_id, "printing": printing, "embedded": False}
    variables["accuracy_cents"] = session_state.accuracy_cents
    variables["markdown"] = get_markdown_renderer(session_state.study)

    def render_template(name: str, **extra_variables: Any) -> Markup:
        return Markup(_JINJA.get_template(name).render(variables, **extra_variables))

    if session_state.ended and session_state.status != COMPLETED:
        html = render_template("stopped.html")
    elif isinstance(step, JudgmentStep) and (step.deadline or step.confidence) and step.is_judgment(trial):
        is_withheld = step.deadline and not (timer_started or printing)
        html = render_template(
            "judgment.html", body=None if is_withheld else render_template(f"{step.kind}/template.html")
        )
    else:
        html = render_template(f"{step.kind}/template.html")
    if session_state.notice and not timer_started:
        return Markup('<p class="notice good" role="status">{}</p>').format(session_state.notice) + html
    return html


def build_timer_payload(session_state: SessionState, elapsed_ms: int) -> dict[str, Any]:
    """Return the JSON fields of the reply that starts or resumes a timer. `question` is None once it has expired."""
    deadline_ms = get_deadline_ms(session_state.step, session_state.trial) or 0
    return {
        "deadline_ms": deadline_ms,
        "elapsed_ms": min(elapsed_ms, deadline_ms),
        "question": render_screen(session_state, timer_started=True) if elapsed_ms < deadline_ms else None,
    }


def build_screen_payload(session_state: SessionState, recruiter_id: str | None = None) -> dict[str, Any]:
    """Returns the JSON fields from which the page shows the current screen."""
    return {
        "position": session_state.position,
        "html": render_screen(session_state, recruiter_id),
        "progress": session_state.progress,
        "ended": session_state.ended,
    }


def render_page(template: str, study: Study | None, root: str, **variables: Any) -> str:
    """Renders `template`. `root` is the relative URL from this page to the study's root."""
    static = root + get_assets_path()
    return _JINJA.get_template(template).render(variables, study=study, static=static)


def render_study_page(session_state: SessionState, recruiter_id: str | None = None, **variables: Any) -> str:
    scripts = {f"steps/{step.kind}.js" for step in session_state.study.steps.values()} & load_assets().keys()
    return render_page(
        "study.html",
        session_state.study,
        "../",
        screen=build_screen_payload(session_state, recruiter_id),
        context=session_state.context,
        scripts=sorted(scripts),
        **variables,
    )
