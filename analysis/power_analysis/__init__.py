"""Simulates a design before anyone is recruited: its power, and how well it recovers parameters and models."""

from .design import Design, Trial, TrialSet
from .runner import Power, power

__all__ = ["Design", "Power", "Trial", "TrialSet", "power"]
