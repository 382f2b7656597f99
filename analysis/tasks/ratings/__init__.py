"""Probability judgments: Task 1 of Davis & Rehder (2017)."""
