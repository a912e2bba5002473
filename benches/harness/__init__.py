"""The driver: it starts the workers, times them in turn and reports."""
