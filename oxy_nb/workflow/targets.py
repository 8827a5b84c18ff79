"""Writing the files that a workflow names."""

from __future__ import annotations

from oxy_nb.config.files import STATE_FOLDER, ProjectFiles
from oxy_nb.config.kinds import kind_of
from oxy_nb.config.root import CONFIG_FILE
from oxy_nb.config.storage import write_atomically
from oxy_nb.errors import ProjectError


def write_target(files: ProjectFiles, path: str, content: str | bytes) -> None:
    """Write an export or a cache, but never over a part of the project itself."""
    target = files.path(path)
    real = files.relative(target).lower()
    if kind_of(real) == "query":
        is_source = target.is_file() and bool(files.query(path).header.model_fields_set)
    else:
        is_source = bool(kind_of(real)) or real.endswith((".py", ".ipynb", ".examples.yml"))
    if is_source or real == CONFIG_FILE or real.startswith(f"{STATE_FOLDER}/"):
        raise ProjectError("A workflow may not write a project file. Choose another path.", path)
    try:
        write_atomically(target, content)
    except OSError as error:
        raise ProjectError(f"This file cannot be written: {error.strerror}.", path) from None
