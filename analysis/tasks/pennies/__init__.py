"""Pennies distributed over a network's states: Task 3 of Davis & Rehder (2017)."""
