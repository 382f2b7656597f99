"""The demo: a simulated study, fitted and reported."""

import os
from collections.abc import Callable
from pathlib import Path

from ..analysis import Results
from ..analysis.fitting.batches import Advance
from ..analysis.fitting.model_fit import FitOptions
from ..experiment import new_study
from ..experiment.config.study_directory import STUDY_FILE
from .simulation import simulate
from .study_analysis import fit_study

DEMO_PARTICIPANT_COUNT = 60
# At the default length, 60 participants often show no clear effect, and the report would have little to show.
DEMO_PARAMETERS = {"chain_length": 6}


def demo(
    out: str | os.PathLike[str], *, progress: Callable[[str, int], Advance] = FitOptions.progress
) -> tuple[Path, Results]:
    """Create the default study, replace its simulated data with a new simulation, and fit them.

    Parameters
    ----------
    out
        The output directory. The study goes in `out`/study, and the results in `out`/results.
    progress
        Takes a label and a total, and returns a function that takes the number just completed.

    Returns
    -------
    tuple
        The study's directory, and the `Results`.

    Raises
    ------
    InputError
        If `out`/study holds an invalid study, or other files.
    """
    study = Path(out) / "study"
    if not (study / STUDY_FILE).exists():
        new_study(study)
    simulate(study, DEMO_PARTICIPANT_COUNT, parameters=DEMO_PARAMETERS, replace=True)
    results = fit_study(study, simulated=True, progress=progress)
    results.write(Path(out) / "results")
    return study, results
