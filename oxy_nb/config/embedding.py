"""The fields that routers and retrieval tools share, and what a route says of itself."""

from __future__ import annotations

from pydantic import Field, PositiveInt

from oxy_nb.config.section import Section, Strings


class EmbeddingConfig(Section):
    embed_model: str | None = None
    n_dims: PositiveInt | None = None
    top_k: PositiveInt = 4
    factor: PositiveInt = 5
    db_path: str | None = None
    table: str | None = None
    api_url: str | None = None
    key_var: str | None = None
    api_key: str | None = Field(None, repr=False)

    @property
    def uses_api(self) -> bool:
        """True if a provider embeds the texts. With no `embed_model`, our own model does."""
        name = self.embed_model or ""
        return name.startswith("text-embedding-") or bool(name and self.api_url)


class Retrieval(Section):
    """Questions that a file answers, and questions that it does not."""

    include: Strings = Field(default_factory=list)
    exclude: Strings = Field(default_factory=list)
