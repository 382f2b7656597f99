"""Predictions that participants make while they learn from cases."""
