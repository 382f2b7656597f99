"""Estimates and hypothesis tests, independent of any task."""
