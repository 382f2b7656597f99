# This directory is installed as `pennylab`, so these imports resolve only after installation.
# pyright: reportMissingImports=false

from . import analysis, experiment, server, workflows
from .analysis import Model, Parameter, Results, fit, frame, predict
from .experiment import InputError, StudyError, load_study, new_study
from .server import export, preview, serve
from .workflows import demo, fit_study, load_tables, power, simulate

__version__: str

__all__ = [
    "InputError",
    "Model",
    "Parameter",
    "Results",
    "StudyError",
    "analysis",
    "demo",
    "experiment",
    "export",
    "fit",
    "fit_study",
    "frame",
    "load_study",
    "load_tables",
    "new_study",
    "power",
    "predict",
    "preview",
    "serve",
    "server",
    "simulate",
    "workflows",
]
