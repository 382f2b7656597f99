"""Choices of the network that explains a sample best."""
