"""The web console, and the pages that share its look."""
