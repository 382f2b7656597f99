"""Dashboard routes for the report and for downloads."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, abort, request, send_file
from sqlalchemy import Column, select

from ..jobs.subprocess_runner import run_in_subprocess
from ..participant_service import ParticipantService
from ..storage.schema import get_utc_now, results
from ..storage.temporary_files import create_temporary_directory

DOWNLOAD_TIMEOUT_SECONDS = 3600

# The report is one file, with its styles and figures inside. It may run no script.
REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; sandbox allow-downloads"
)


def add_routes(routes: Blueprint, service: ParticipantService, study_directory: Path) -> None:
    def run_study_job(function: str, **arguments: object) -> Any:
        study_arguments = {
            "folder": str(study_directory),
            "database": service.database.url,
            "simulated": service.simulated,
        }
        return run_in_subprocess(
            f"pennylab.server:{function}", DOWNLOAD_TIMEOUT_SECONDS, **study_arguments, **arguments
        )

    def mark_as_attachment(response: Response, name: str) -> Response:
        name = f"{'simulated-' if service.simulated else ''}{get_utc_now():%Y-%m-%d-%H%M}-{name}"
        response.headers.set("Content-Disposition", "attachment", filename=name)
        response.headers["Cache-Control"] = "no-store"
        return response

    def read_latest_result(column: Column[bytes]) -> bytes:
        with service.database.begin_read() as connection:
            return connection.scalar(select(column)) or abort(404, "There are no results just now.")

    @routes.get("/dashboard/report")
    def show_report() -> Response:
        return Response(
            read_latest_result(results.c.report),
            headers={"Content-Security-Policy": REPORT_POLICY},
            mimetype="text/html",
        )

    @routes.get("/dashboard/results.zip")
    def download_results() -> Response:
        return mark_as_attachment(
            Response(read_latest_result(results.c.archive), mimetype="application/zip"), "results.zip"
        )

    @routes.get("/dashboard/data.zip")
    def download_data() -> Response:
        with ExitStack() as stack:
            archive_path = stack.enter_context(create_temporary_directory()) / "data.zip"
            run_study_job("export", out=str(archive_path), workbook=request.args.get("workbook") != "no")
            response = send_file(archive_path, conditional=False)
            response.direct_passthrough = False  # otherwise call_on_close callbacks are skipped
            response.call_on_close(stack.pop_all().close)
        return mark_as_attachment(response, archive_path.name)

    @routes.get("/dashboard/payments-<any(all, approve, bonus):listing>.csv")
    def download_payments(listing: str) -> Response:
        text = run_study_job("payments", listing=listing)
        return mark_as_attachment(Response(text, mimetype="text/csv"), f"payments-{listing}.csv")
