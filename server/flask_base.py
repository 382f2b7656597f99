"""What the study's server and the preview share: limits, headers, assets and request parsing."""

from typing import TypeVar

from flask import Blueprint, Flask, Response, abort, request
from pydantic import BaseModel, ValidationError

from ..experiment import Study
from ..experiment.config.study_directory import IMAGE_TYPES
from .pages.assets import TYPES, load_assets
from .pages.renderer import get_markdown_renderer

MAX_REQUEST_BYTES = 512 * 1024
TOO_LARGE = f"A request may be at most {MAX_REQUEST_BYTES // 1024} KB."
IMMUTABLE_CACHE_CONTROL = "public, max-age=31536000, immutable"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # A participant's URL contains their token.
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
Body = TypeVar("Body", bound=BaseModel)


def create_base_app(routes: Blueprint, instance_path: str) -> Flask:
    app = Flask(
        "pennylab",
        static_folder=None,
        template_folder=None,
        instance_path=instance_path,
        root_path=instance_path,
    )
    # Werkzeug truncates a body without Content-Length at this limit. One extra byte makes that detectable.
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES + 1
    app.url_map.merge_slashes = False  # its redirect would lose a proxy's path prefix
    routes.add_url_rule("/static/<folder>/<path:name>", view_func=_get_asset)
    app.register_blueprint(routes)
    app.after_request(_add_headers)
    return app


def read_body(model: type[Body]) -> Body:
    if not request.is_json:
        abort(415, "Send JSON, with the header Content-Type: application/json.")
    if (request.content_length or 0) > MAX_REQUEST_BYTES or len(request.get_data()) > MAX_REQUEST_BYTES:
        abort(413, TOO_LARGE)
    try:
        return model.model_validate_json(request.get_data())
    except ValidationError as validation_error:
        error = validation_error.errors()[0]
        abort(400, f"{'.'.join(map(str, error['loc']))[:100] or 'The request'}: {error['msg']}.")


def build_image_response(study: Study, name: str) -> Response:
    """Only images that the study names are served, and never its other files."""
    content = get_markdown_renderer(study).images.get(name) or abort(404)
    # An SVG that is opened directly may use inline styles, but no scripts or external resources.
    headers = {
        "Cache-Control": IMMUTABLE_CACHE_CONTROL,
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox",
    }
    return Response(content, mimetype=IMAGE_TYPES[f".{name.rpartition('.')[2]}"], headers=headers)


def _get_asset(folder: str, name: str) -> Response:
    content = load_assets().get(name) or abort(404)
    return Response(
        content, mimetype=TYPES[name.rpartition(".")[2]], headers={"Cache-Control": IMMUTABLE_CACHE_CONTROL}
    )


def _add_headers(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response
