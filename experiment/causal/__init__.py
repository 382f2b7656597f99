"""Causal networks, the questions that can be asked of them, and what their structure implies."""
