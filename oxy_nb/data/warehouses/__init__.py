"""Databases that are reached through SQLAlchemy: one file for each engine."""
