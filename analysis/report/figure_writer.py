"""Writes a report's figures. A helper process, if there is one, saves them while the rest of the report is computed."""

import base64
import pickle
from collections.abc import Iterable
from concurrent.futures import Future
from pathlib import Path

from ..common.helper_process import has_helper_process, submit_job
from ..common.output_files import FIGURES, IMAGE_FORMATS, write_csv
from ..common.plotting import save_figure, save_pickled_figure
from ..presentation.elements import ReportFigure


class FigureWriter:
    def __init__(self, output_directory: Path, simulated: bool) -> None:
        self.directory, self.simulated = output_directory.absolute() / FIGURES, simulated
        self.directory.mkdir(exist_ok=True)
        self._entries: dict[str, tuple[ReportFigure, Future[None] | None]] = {}  # by the stem of the file names

    def add_figures(self, figures: Iterable[ReportFigure], suffix: str) -> None:
        """Queue those of `figures` that are not yet queued. They must not change afterwards."""
        for figure in figures:
            if (stem := figure.name + suffix) not in self._entries:
                job = None
                if has_helper_process():
                    # The executor would pickle in another thread, while this one may be drawing the figure.
                    job = submit_job(save_pickled_figure, pickle.dumps(figure.figure), self._list_paths(stem))
                self._entries[stem] = figure, job

    def write_files(self) -> dict[str, str]:
        """Write each figure's images and numbers. Return each figure's SVG as a data URL, by file stem."""
        images = {}
        # The helper process works from the front of the queue, so this one takes jobs from the back.
        for stem, (figure, job) in reversed(self._entries.items()):
            if job is None or job.cancel():
                save_figure(figure.figure, self._list_paths(stem))
            else:
                job.result()
            write_csv(figure.numbers.assign(simulated=self.simulated), self.directory / f"{stem}.csv", digits=6)
            encoded = base64.b64encode((self.directory / f"{stem}.svg").read_bytes()).decode()
            images[stem] = f"data:image/svg+xml;base64,{encoded}"
        return images

    def _list_paths(self, stem: str) -> list[Path]:
        return [self.directory / f"{stem}.{extension}" for extension in IMAGE_FORMATS]
