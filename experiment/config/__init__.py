"""Parsing of YAML, the base model of all settings, and the study directory."""
