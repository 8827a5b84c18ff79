"""Typed project files, and templates."""
