"""Choices of the intervention with which to tell candidate networks apart."""
