"""The elements that a report section is built from, and their formatting."""
