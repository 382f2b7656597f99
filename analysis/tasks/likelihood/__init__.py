"""Ratings of how likely whole samples are: Task 2 of Davis & Rehder (2017)."""
