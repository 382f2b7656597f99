"""Choices of the situation in which an event is more likely."""
