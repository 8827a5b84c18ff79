"""The analyst that answers where there is no project."""

from __future__ import annotations

from oxy_nb.config.agents import AgentFile
from oxy_nb.errors import ProjectError
from oxy_nb.run import Run

INSTRUCTIONS = """\
You are a data analyst. Answer the question by calling execute_sql with one SQL query.
When you have its result, reply in a sentence or two. The reader sees the whole table."""


def built_in_analyst(run: Run) -> AgentFile:
    if not run.data and not run.tools:
        raise ProjectError(
            "There is no config.yml in this folder or above it, and so no data to ask about. "
            "Share a DataFrame (`%%agent -d df`, or `data=`), or write a project with "
            "`oxy-nb init FOLDER` or `oxy-nb demo`."
        )
    source = {
        "name": "analyst",
        "system_instructions": INSTRUCTIONS,
        "tools": [{"name": "execute_sql", "type": "execute_sql"}],
    }
    return AgentFile.from_source(source, "built-in analyst")
