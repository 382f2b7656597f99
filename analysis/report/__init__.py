"""Turns computed results into report.html, with each figure and table as files. It computes no statistics."""
