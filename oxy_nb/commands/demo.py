"""`oxy-nb demo`: a copy of the example shop, with the notebooks."""

from __future__ import annotations

from pathlib import Path

from oxy_nb.commands.bundled import bundled
from oxy_nb.commands.scaffold import Scaffold, models_section, write_new_files
from oxy_nb.config.root import CONFIG_FILE
from oxy_nb.errors import ProjectError

FIRST_NOTEBOOK = "tour.ipynb"


def write_demo(folder: str | Path, model: str | None = None) -> Scaffold:
    """Write the demo. Running it again restores missing files and keeps edited ones."""
    folder, shop = Path(folder), bundled("examples/shop")
    contents = {
        path.relative_to(shop).as_posix(): path.read_bytes()
        for path in sorted(shop.rglob("*"))
        if path.suffix in (".yml", ".sql", ".csv", ".md")
        and not any(part.startswith(".") for part in path.relative_to(shop).parts)
    }
    contents |= {path.name: path.read_bytes() for path in bundled("notebooks").glob("*.ipynb")}
    existing = folder / CONFIG_FILE
    if existing.exists() and not (folder / "shop.agent.yml").exists():
        raise ProjectError(f"{folder} holds another project. Name an empty folder for the demo.")
    if model is not None:
        config = contents[CONFIG_FILE].partition(b"models:")[0] + models_section(model).encode()
        if existing.exists() and existing.read_bytes() != config:
            raise ProjectError(
                "The demo is here already, with another model. Edit `models` in this file, "
                "or name a new folder.",
                str(existing),
            )
        contents[CONFIG_FILE] = config
    return write_new_files(folder, contents)
