"""Compares implementations of MPI one-sided communication."""


class BenchError(Exception):
    """A fault in the user's input or set-up. Its text is shown with no traceback."""
