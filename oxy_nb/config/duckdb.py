"""A `type: duckdb` database."""

from __future__ import annotations

from fnmatch import fnmatch
from typing import Any, Literal

from pydantic import Field, NonNegativeInt

from oxy_nb.config.section import Section


class FileSettings(Section):
    """How to read a CSV or Excel file, where the file itself does not tell."""

    delimiter: str | None = Field(None, min_length=1, max_length=1)
    # Counted from 1, as a spreadsheet shows it; 0 if there is no header.
    header_row: NonNegativeInt | None = None
    # How many rows at the end are not data; 0 keeps a totals row.
    footer_rows: NonNegativeInt | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    # Columns that stay text, whatever they hold.
    text: list[str] = Field(default_factory=list)


class DuckDBConfig(Section):
    inert = frozenset(
        {"key_path", "s3_secret_type", "catalog_path", "catalog_path_var", "chain", "config"}
        | {"key_id", "secret", "secret_var", "region", "endpoint_url", "use_ssl", "url_style"}
    )

    name: str
    type: Literal["duckdb"]
    dataset: str | None = None
    path: str | None = None
    # By name or pattern, relative to `dataset`; `book.xlsx/Sheet` names one sheet.
    files: dict[str, FileSettings] = Field(default_factory=dict)
    # These mark a DuckLake.
    schema_name: str | None = None
    data_path: str | None = None
    filters: Any = None
    dry_run_limit: int | None = None

    def settings_for(self, file: str, sheet: str = "") -> FileSettings:
        """The settings of every pattern that matches, a later one over an earlier one."""
        names = [file.lower(), f"{file}/{sheet}".lower()]
        merged: dict[str, Any] = {}
        for pattern, settings in self.files.items():
            if any(name == pattern.lower() or fnmatch(name, pattern.lower()) for name in names):
                merged |= settings.model_dump(exclude_unset=True)
        return FileSettings.model_validate(merged)
