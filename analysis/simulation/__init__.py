"""Simulated participants, for bots and power analyses."""

from ..tasks.pennies.sheets import PennyRule
from .population import Population, Respondent, create_populations

__all__ = ["PennyRule", "Population", "Respondent", "create_populations"]
