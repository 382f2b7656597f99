"""Ratings of a link from a 2 x 2 table."""
