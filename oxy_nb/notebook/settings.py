"""What `%config OxyMagics` lists and sets."""

from __future__ import annotations

from typing import Any

from traitlets import Bool, Enum, Float, Int, Unicode
from traitlets.config import Configurable


def _default(kind: Any, *arguments: Any, help: str) -> Any:
    """A setting that, while it is not None, takes the place of `defaults` in config.yml."""
    trait = kind(*arguments, default_value=None, allow_none=True, help=help)
    return trait.tag(config=True, overrides=True)


class Settings(Configurable):
    project = Unicode(
        None, allow_none=True, help="The project's folder. None: the working folder, or above it."
    ).tag(config=True)
    model = Unicode(
        None, allow_none=True, help="The model of every run: a name, or vendor:model_ref."
    ).tag(config=True)
    page_size = Int(10, min=1, max=500, help="Rows on one page of a table.").tag(config=True)
    live = Bool(
        True, help="Stream answers and show controls. False shows each once, when it is complete."
    ).tag(config=True)
    live_outputs = Int(
        100, min=1, help="The latest outputs that keep their controls, and so their tables."
    ).tag(config=True)

    agent = _default(Unicode, help="The agent or router that answers when a cell names none.")
    database = _default(Unicode, help="The database of SQL that names none.")
    share_with_model = _default(
        Enum, ["rows", "schema"], help="What a model may see. `schema` sends no cell value."
    )
    recordings = _default(Unicode, help="The folder of recorded replies, inside the project.")
    time_zone = _default(Unicode, help="The zone of dates and periods, such as Europe/Berlin.")
    week_start = _default(Unicode, help="The first day of a week, such as sunday.")
    today = _default(Unicode, help="The day that `last week` counts from, as YYYY-MM-DD.")
    query_timeout = _default(Float, help="Seconds that one query may take.")
    model_timeout = _default(Float, help="Seconds that one model call may take.")
    tool_timeout = _default(Float, help="Seconds that one tool call may take.")
    max_rows = _default(Int, help="The most rows of one result.")
    max_result_size = _default(Unicode, help="The largest result, such as 2GiB.")
    memory_limit = _default(Unicode, help="DuckDB's memory, such as 4GiB.")

    def overrides(self) -> dict[str, Any]:
        values = self.trait_values(overrides=True)
        return {name: value for name, value in values.items() if value is not None}
