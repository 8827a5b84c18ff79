"""Recorded replies, and the rules for when one still holds."""
