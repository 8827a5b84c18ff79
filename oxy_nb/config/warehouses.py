"""A database that is reached through SQLAlchemy."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pydantic import ByteSize, ConfigDict, Field, PositiveInt, model_validator

from oxy_nb.config.section import Section, Strings, did_you_mean

_COMMON = {"name", "type", "schemas", "datasets", "filters", "dry_run_limit"}
_LOGIN = {"host", "port", "user", "password", "database"}
_SERVER = _LOGIN | {f"{key}_var" for key in _LOGIN}

# The keys that each type reads, beside the common ones.
KEYS = {
    "postgres": _SERVER,
    "redshift": _SERVER,
    "mysql": _SERVER,
    "clickhouse": _SERVER | {"role", "settings_prefix"},
    "snowflake": {"account", "username", "warehouse", "database", "role", "schema", "password"}
    | {"password_var", "private_key_path", "browser_timeout_secs", "cache_dir"},
    "bigquery": {"key_path", "key_path_var", "dataset"},
    "motherduck": {"token_var", "database"},
    "sqlalchemy": {"url", "url_var"},
}


class WarehouseConfig(Section):
    """What is missing or unsupported here fails only the run that needs this database."""

    # Which keys are known depends on the type, so this class warns of the others itself.
    model_config = ConfigDict(extra="allow")

    name: str
    type: str

    url: str | None = Field(None, repr=False)
    url_var: str | None = None
    host: str | None = None
    host_var: str | None = None
    port: str | None = None
    port_var: str | None = None
    user: str | None = None
    user_var: str | None = None
    password: str | None = Field(None, repr=False)
    password_var: str | None = None
    database: str | None = None
    database_var: str | None = None
    role: str | None = None
    settings_prefix: str | None = None

    account: str | None = None
    username: str | None = None
    warehouse: str | None = None
    default_schema: str | None = Field(None, validation_alias="schema")
    private_key_path: str | None = None
    browser_timeout_secs: PositiveInt = 120
    cache_dir: str | None = None

    key_path: str | None = None
    key_path_var: str | None = None
    dataset: str | None = None
    token_var: str | None = None

    schemas: dict[str, Strings | None] = Field(default_factory=dict)
    datasets: dict[str, Strings | None] = Field(default_factory=dict)
    filters: Any = None
    dry_run_limit: ByteSize | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _only_its_keys(cls, source: Any, validate: Any) -> Any:
        config = validate(source)
        if isinstance(source, Mapping) and config.type in KEYS:
            known = KEYS[config.type] | _COMMON
            for key in map(str, source):
                if key not in known:
                    message = f"Unknown key `{key}` is ignored.{did_you_mean(key, known)}"
                    config._origin.warnings.append(config.located(message, key))
        return config

    @property
    def discovery(self) -> dict[str, list[str]]:
        """Patterns for the tables to describe, by schema; empty to describe them all."""
        if self.type == "bigquery" and self.dataset:
            return {self.dataset: ["*"]}
        listed = self.schemas or self.datasets
        return {schema: patterns or ["*"] for schema, patterns in listed.items()}
