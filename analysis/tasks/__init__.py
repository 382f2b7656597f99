"""One package for each task. `base.Task` is the interface, and `registry.TASKS` holds the implementations."""
