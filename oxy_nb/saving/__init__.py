"""Keeping a good answer as a verified query."""

from oxy_nb.saving.draft import Draft, draft_query

__all__ = ["Draft", "draft_query"]
