"""The study file: reading it, checking it, and drawing each participant's trial schedule from it."""
