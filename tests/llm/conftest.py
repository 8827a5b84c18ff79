import pytest

from oxy_nb.config.files import ProjectFiles
from oxy_nb.llm.messages import Request, ToolSpec, UserMessage
from oxy_nb.llm.models import Models
from oxy_nb.run import Run

SQL_PARAMETERS = {"type": "object", "properties": {"sql": {"type": "string"}}, "required": ["sql"]}


class Caller:
    """Calls the one model of a project, and keeps the events of its run."""

    def __init__(self, root):
        self.files = ProjectFiles(root)
        self.models = Models(self.files)
        self.events = []
        self.run = Run(
            listener=self.events.append, redact=self.files.secrets.redact, recording=False
        )

    def chat(self, *messages, model=None, tools=False, **options):
        tools = (ToolSpec("execute_sql", "Run a SQL query", SQL_PARAMETERS),) if tools else ()
        messages = messages or (UserMessage("How many?"),)
        request = Request(model, "Be brief.", messages=messages, tools=tools, **options)
        return self.models.chat(request, self.run)

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


@pytest.fixture
def caller(write):
    """`caller(entry, defaults)` is a `Caller` of the model with that entry in config.yml."""
    made = []

    def caller(entry="", defaults=""):
        config = f"defaults: {{{defaults}}}\nmodels: [{entry}]"
        made.append(Caller(write({"config.yml": config})))
        return made[-1]

    yield caller
    for each in made:
        each.models.close()


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("oxy_nb.llm.hosted.failures.FIRST_PAUSE_SECONDS", 0.001)
