"""What a participant's browser receives: HTML, the diagram, styles and scripts."""
