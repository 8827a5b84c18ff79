"""Writing a new project's files without touching any that exist."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from oxy_nb.config.models import LOCAL_MODEL
from oxy_nb.config.storage import write_atomically
from oxy_nb.config.yaml_source import dump_yaml
from oxy_nb.errors import ProjectError
from oxy_nb.llm.vendors import LOCAL, VENDORS

MODEL_NAME = "default"


@dataclass(frozen=True)
class Scaffold:
    root: Path
    written: list[str]
    # Files that were there already, and are as they were.
    kept: list[str]


def write_new_files(root: Path, contents: Mapping[str, str | bytes]) -> Scaffold:
    scaffold = Scaffold(root.resolve(), [], [])
    for path, content in contents.items():
        if (root / path).exists():
            scaffold.kept.append(path)
            continue
        try:
            write_atomically(root / path, content, overwrite=False)
        except OSError as error:
            message = f"This file cannot be written: {error.strerror}. Choose another folder."
            raise ProjectError(message, str(root / path)) from None
        scaffold.written.append(path)
    return scaffold


def models_section(model: str | None) -> str:
    """The `models` of a new config.yml, for `vendor:model_ref` or else the local model."""
    vendor, _, model_ref = (model or f"{LOCAL}:{LOCAL_MODEL}").partition(":")
    if not model_ref or vendor not in (*VENDORS, LOCAL):
        known = ", ".join([*VENDORS, LOCAL])
        raise ProjectError(f"Write the model as vendor:model_ref. The vendors are {known}.")
    entry = {"name": MODEL_NAME, "vendor": vendor, "model_ref": model_ref}
    if vendor != LOCAL and (variables := VENDORS[vendor].key_variables):
        entry["key_var"] = next(filter(os.environ.get, variables), variables[0])
    return dump_yaml({"models": [entry]})
