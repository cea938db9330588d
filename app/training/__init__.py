"""From a file to a model and its report. Never imported by a serving process."""
