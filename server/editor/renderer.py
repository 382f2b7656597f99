"""Renders the editor's pages. Every edit is answered with the whole page, which the browser merges into its own."""

import json
import logging
import re
import shlex
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from werkzeug.datastructures import MultiDict

from ..pages.assets import get_assets_path
from .design_summary import summarize_design
from .forms import FormBuilder
from .inspection import Inspector
from .item_form import describe_heading
from .labels import format_name, get_option_label, simplify_description
from .locations import attach_issues, build_url, describe_location, find_section
from .network_actions import list_link_variants
from .network_drawing import NODE_HEIGHT, NODE_WIDTH, layout_network
from .query_terms import TERM_LABELS, parse_terms
from .screen_preview import Screen, select_screen
from .sections import SECTIONS, Selection, Variables
from .study_outline import get_variable_name, list_roles, parse_network
from .study_source import Data, Files, get_value

_JINJA = Environment(
    loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_JINJA.filters |= {
    "description": lambda text: Markup(
        re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(simplify_description(text))))
    ),
    "json": json.dumps,  # unlike `tojson`, it is escaped for use in an attribute
    "heading": describe_heading,
    "name": format_name,
    "model_label": partial(get_option_label, "models"),
}
_GLOBALS: dict[str, Any] = {
    function.__name__: function
    for function in (get_value, get_variable_name, layout_network, list_link_variants, parse_network, parse_terms)
}
_GLOBALS |= {
    "NODE_WIDTH": NODE_WIDTH,
    "NODE_HEIGHT": NODE_HEIGHT,
    "TERM_LABELS": TERM_LABELS,
}
_GLOBALS |= {"quote_argument": shlex.quote}
_JINJA.globals.update(_GLOBALS)


@dataclass
class View:
    """What a page shows. `arguments` are its query string: `entry`, `open`, `preview`, `screen` and `level.FACTOR`."""

    section: str
    arguments: MultiDict[str, str]
    notice: str = ""
    next_url: str = ""  # where the browser's address, and the focus, go after an edit

    def select_field(self, arguments: dict[str, str]) -> None:
        """Apply the `arguments` of `next_url`, as static/requests.js does to the browser's address."""
        self.arguments.add("open", arguments["open"])
        if "entry" in arguments:
            self.arguments["entry"] = arguments["entry"]
            self.arguments.poplist("preview")
            self.arguments.poplist("screen")


def render_template(name: str, **variables: Any) -> str:
    return _JINJA.get_template(name).render({"static": get_assets_path(), "notice": "", "next_url": ""} | variables)


def render_section(view: View, data: Data, files: Files, inspector: Inspector, **variables: Any) -> str:
    issue_paths, table_items = (
        {issue.key_path for issue in inspector.issues},
        inspector.sheet.item_names if inspector.sheet else [],
    )
    builder = FormBuilder(data, view.arguments.getlist("open"), issue_paths, files, table_items)
    section = SECTIONS[view.section]
    variables |= section.build_variables(Selection(builder, section, view.arguments.get("entry", ""), inspector.sheet))
    own_issues = [issue for issue in inspector.issues if view.section in ("design", find_section(issue.key_path))]
    if view.section == "design":
        variables["design"] = summarize_design(inspector.study) if inspector.study and not inspector.issues else None
    else:
        variables["screen"] = _select_preview(view, inspector, variables)
    return render_template(
        f"{view.section}.html",
        **variables,
        data=data,
        roles=list_roles(data),
        sections=SECTIONS,
        section_name=view.section,
        inspector=inspector,
        issue_counts=Counter(find_section(issue.key_path) for issue in inspector.issues),
        other_issues=attach_issues(builder.fields, own_issues),
        describe_location=partial(describe_location, data, inspector.sheet),
        build_url=partial(build_url, builder),
        notice=view.notice,
        next_url=view.next_url,
    )


def _select_preview(view: View, inspector: Inspector, variables: Variables) -> Screen:
    if not (study := inspector.study):
        return Screen()
    kind = variables.get("preview_kind")
    names = [name for name, step in study.steps.items() if step.kind == kind]
    names += [name for name, step in study.steps.items() if kind and step.is_task]
    default_step = variables.get("preview_step", next(iter([*names, *study.steps])))
    step_name = chosen if (chosen := view.arguments.get("preview", "")) in study.steps else default_step
    try:
        return select_screen(study, step_name, variables.get("preview_arguments", {}) | view.arguments.to_dict())
    except Exception:  # a study that failed validation breaks the assumptions of its steps
        if not inspector.issues:
            logging.getLogger(__name__).exception("The preview of step %r failed.", step_name)
        return Screen(step=step_name)
