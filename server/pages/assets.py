"""The styles and scripts, collected from `static/` and from each step kind's directory."""

import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path

from ...experiment.steps import KINDS

TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


@cache
def load_assets() -> dict[str, bytes]:
    contents = {file.name: file.read_bytes() for file in Path(__file__).with_name("static").iterdir()}
    for kind, step in KINDS.items():
        if (script := files(step.__module__) / "script.js").is_file():
            contents[f"steps/{kind}.js"] = script.read_bytes()
        if (style := files(step.__module__) / "style.css").is_file():
            contents["study.css"] += style.read_bytes()
    return contents


@cache
def get_assets_path() -> str:
    """Returns a URL prefix that contains a hash of the assets, so that browsers can cache them indefinitely."""
    return f"static/{hashlib.sha256(repr(sorted(load_assets().items())).encode()).hexdigest()[:10]}/"
