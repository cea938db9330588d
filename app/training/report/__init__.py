"""The training report: one content, drawn in the terminal, as JSON and as a page."""
