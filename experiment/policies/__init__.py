"""How a study is run: whom it recruits, who counts as usable, and what is planned for the data."""
