"""The `models` of `config.yml`."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from oxy_nb.config.section import Section

LOCAL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


class HeaderVariable(Section):
    env_var: str


class ModelConfig(Section):
    name: str
    # Any string, so that a vendor that we lack fails only the run that needs it.
    vendor: str
    model_ref: str
    key_var: str | None = None
    api_key: str | None = Field(None, repr=False)
    api_url: str | None = None
    headers: dict[str, str | HeaderVariable] = Field(default_factory=dict, repr=False)
    azure_deployment_id: str | None = None
    azure_api_version: str | None = None


class Reasoning(Section):
    effort: Literal["low", "medium", "high"]
