"""Workflows, with one file for each type of task."""
