"""What joins the server and the analysis: bots, fitting a study, and the demo."""

from .demo_study import demo
from .power_analysis import power
from .simulation import simulate
from .study_analysis import fit_study, load_tables

__all__ = ["demo", "fit_study", "load_tables", "power", "simulate"]
