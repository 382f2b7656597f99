"""Helpers that every layer of the analysis may use: compilation, text, output files and the plot style."""
