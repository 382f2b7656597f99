"""What participants read: materials, wording and Markdown."""
