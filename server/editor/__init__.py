"""The study editor: forms, generated from the JSON Schema, that edit study.yaml in place."""
