"""Checks a build of Open MPI for regressions in one-sided communication."""
