"""The editor's routes."""

import hashlib
import threading
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from flask import Blueprint, Flask, Response, abort, jsonify, redirect, request, send_from_directory
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from ...experiment import InputError, Study
from ...experiment.config.study_directory import MAX_FILE_BYTES, STUDY_FILE
from ..dashboard.downloads import REPORT_POLICY
from ..flask_base import HEADERS, create_base_app, read_body
from ..storage.bootstrap import get_database_path
from .actions import Edit
from .design_summary import JobOptions
from .forms import FormBuilder
from .gallery import create_study, list_templates
from .inspection import Inspector
from .jobs import REPORT_FILES, JobRunner
from .locations import build_url
from .renderer import View, render_section, render_template
from .screen_preview import add_screen_routes
from .sections import SECTIONS
from .study_edits import edit_files
from .study_source import read_data
from .study_store import ConflictError, StudyStore, compute_revision
from .uploads import TOO_LARGE, store_upload

PAGE_HEADERS = {"Content-Security-Policy": HEADERS["Content-Security-Policy"] + "; frame-src 'self'"}


class Editor:
    """The state of one editor process. `lock` serialises the requests that read or change the study."""

    def __init__(self, study_directory: Path) -> None:
        self.store, self.inspector = StudyStore(study_directory), Inspector(study_directory)
        self.runner, self.lock = JobRunner(study_directory), threading.Lock()

    def get_stamp(self) -> str:
        """Return a hash that changes when an open page is out of date."""
        try:
            revision = compute_revision(self.store.read_files())
        except InputError as error:
            revision = str(error)
        return hashlib.sha256(
            f"{revision}{self.inspector.get_file_stamp()}{self.runner.get_stamp()}".encode()
        ).hexdigest()

    def get_valid_study(self) -> Study | None:
        self.inspector.refresh(self.store.read_files())
        return None if self.inspector.issues else self.inspector.study

    def render_page(self, view: View) -> str:
        if not self.store.exists():
            variables = {"templates": list_templates(), "directory": self.store.directory.resolve().name}
            return render_template("gallery.html", stamp=self.get_stamp(), notice=view.notice, **variables)
        try:
            data = read_data((files := self.store.read_files())[STUDY_FILE])
        except InputError as error:
            return render_template("unreadable.html", stamp=self.get_stamp(), problems=str(error).splitlines())
        study, job = self.get_valid_study(), self.runner.jobs.get("predictions")
        if view.section == "design" and study and not (job and job.version == study.version):
            try:
                self.runner.start_job("predictions", study.version, {})
            except (InputError, OSError) as error:
                view.notice = str(error)
        return render_section(
            view,
            data,
            files,
            self.inspector,
            stamp=self.get_stamp(),
            revision=compute_revision(files),
            can_undo=self.store.can_undo(files),
            can_redo=self.store.can_redo(files),
            jobs=self.runner.jobs,
            directory=self.store.directory,
            is_served=get_database_path(self.store.directory, simulated=False).exists(),
        )

    def apply_edit(self, edit: Edit, view: View) -> None:
        """Perform `edit`, and point `view` at the field that it created or moved."""
        match edit.action:
            case "create_study":
                create_study(self.store.directory, edit.argument)
                view.section, view.next_url = "basics", "basics"
            case "undo":
                self.store.undo_edit(edit.revision)
            case "redo":
                self.store.redo_edit(edit.revision)
            case "start_job" if edit.argument in REPORT_FILES:
                self._start_job(edit)
            case "stop_job":
                self.runner.stop_job(edit.argument)
            case _:
                if focus_path := self.store.apply_edit(edit.revision, partial(edit_files, edit=edit), edit.typing_id):
                    builder = FormBuilder(read_data(self.store.read_files()[STUDY_FILE]))
                    view.next_url = build_url(builder, focus_path, entry=_select_step(edit, view))
                    view.select_field(dict(parse_qsl(urlsplit(view.next_url).query, keep_blank_values=True)))

    def _start_job(self, edit: Edit) -> None:
        if not (study := self.get_valid_study()):
            raise InputError("The study is not finished yet.")
        try:
            options = JobOptions.model_validate(edit.options)
        except ValidationError as failure:
            error = failure.errors()[0]
            subject = JobOptions.model_fields[str(error["loc"][0])].title or ""
            raise InputError(f"{error['msg'].replace('Input', subject)}.") from None
        unused_options = None if edit.argument == "power" else {"study_count"}
        self.runner.start_job(edit.argument, study.version, options.model_dump(exclude=unused_options))


def _select_step(edit: Edit, view: View) -> str | None:
    """Moving or removing a step shifts the indexes. Return "" to collapse all steps, unless the open one was moved."""
    if edit.action not in ("move_item", "remove_value") or len(edit.path) != 2 or edit.path[0] != "steps":
        return None
    is_open = view.arguments.get("entry") == str(edit.path[1])
    return edit.argument if edit.action == "move_item" and is_open else ""


def create_editor_app(study_directory: Path, secret: str) -> Flask:
    """Create the app. Every route is under /`secret`/, which denies access to other local users and other sites."""
    routes, editor = Blueprint("editor", __name__, url_prefix=f"/{secret}"), Editor(study_directory)
    add_screen_routes(routes, lambda: editor.inspector.study)

    @routes.get("/")
    def show_start() -> ResponseReturnValue:
        return redirect("basics")

    @routes.route(f"/<any({','.join(SECTIONS)}):section>", methods=["GET", "POST"])
    def handle_section(section: str) -> ResponseReturnValue:
        view, status = View(section, request.args.copy()), 200
        edit = read_body(Edit) if request.method == "POST" else None
        with editor.lock:
            try:
                if edit:
                    editor.apply_edit(edit, view)
            except InputError as error:
                view.notice, status = str(error), 409 if isinstance(error, ConflictError) else 422
            except OSError as error:
                view.notice, status = f"This change could not be saved: {error.strerror}.", 507
            return editor.render_page(view), status, PAGE_HEADERS

    @routes.get("/stamp")
    def get_stamp() -> str:
        return editor.get_stamp()

    @routes.put("/upload")
    def upload_file() -> ResponseReturnValue:
        request.max_content_length = MAX_FILE_BYTES
        if (request.content_length or 0) > MAX_FILE_BYTES:
            abort(413, TOO_LARGE)
        try:
            return jsonify(path=store_upload(study_directory, request.args.get("name", ""), request.get_data()))
        except (InputError, OSError) as error:
            abort(422, str(error))

    @routes.get("/reports/<name>")
    def serve_report(name: str) -> Response:
        if name not in REPORT_FILES or not (job := editor.runner.jobs.get(name)) or job.state != "done":
            abort(404, "There is no such report. Run it again from the editor.")
        response = send_from_directory(job.directory / "results", REPORT_FILES[name])
        response.headers["Content-Security-Policy"] = REPORT_POLICY
        return response

    @routes.get("/assets/<name>")
    def serve_asset(name: str) -> Response:
        mimetype = "text/javascript" if name.endswith(".js") else "text/css"  # Windows' registry can give others
        return send_from_directory(Path(__file__).with_name("static"), name, mimetype=mimetype)

    app = create_base_app(routes, str(study_directory.resolve()))
    app.register_error_handler(HTTPException, lambda error: (jsonify(error=error.description), error.code))
    return app
