"""One agent answering one question: the model and its tools take turns."""

from __future__ import annotations

import json
from contextlib import ExitStack
from dataclasses import replace

from oxy_nb.agent.briefing.brief import LOOK_UP
from oxy_nb.agent.claims import unsupported_numbers, warning_about
from oxy_nb.agent.forms import (
    call_in_text,
    is_broken_call,
    sql_argument,
    sql_in_text,
    without_call_markup,
)
from oxy_nb.agent.instructions import Instructions, variables_and_clock, write_instructions
from oxy_nb.agent.memory import remembered
from oxy_nb.agent.summary import stand_alone, summarise
from oxy_nb.agent.tools.routing import SEARCH
from oxy_nb.agent.tools.tool import ToolContext
from oxy_nb.agent.tools.toolbox import Toolbox
from oxy_nb.config.agents import AgentFile
from oxy_nb.config.kinds import kind_of
from oxy_nb.config.routers import RouterFile
from oxy_nb.config.variables import resolve_variables
from oxy_nb.errors import ModelError, OxyError, ProjectError, Unsupported
from oxy_nb.events import TextStreamed
from oxy_nb.llm.messages import Message, Reply, Request, ToolCall, ToolResult, UserMessage
from oxy_nb.resources import Resources
from oxy_nb.results import Answer
from oxy_nb.run import Call, Run

# Replies in a row that only repeat calls which failed, before the agent gives up.
MAX_REPEATS = 2
REPEATED = "You have sent exactly this before. Send something different."
CALL_AGAIN = "That was not a complete tool call. Send a shorter one, as valid JSON."


def check_agent(file: AgentFile) -> None:
    """Raise if the agent promises something that we cannot keep."""
    if file.anonymize is not None:
        raise file.error(
            "oxy-nb cannot `anonymize`, so this agent does not run. Remove the key, and set "
            "`defaults.share_with_model: schema` in config.yml to keep all values from the model.",
            "anonymize",
            Unsupported,
        )


def run_agent(file: AgentFile, call: Call, resources: Resources, run: Run) -> Answer:
    check_agent(file)
    defaults = resources.files.defaults
    variables = resolve_variables(file.variables, call.variables, defaults, file.file)
    names = variables_and_clock(variables, resources)
    # Its replies are kept apart, so that they are not recorded if it gives up.
    whole_run, run = run, replace(run, on_success=[])
    with ExitStack() as cleanup:
        context = ToolContext(file, call.question, resources, run, names, cleanup=cleanup)
        instructions = write_instructions(file, call, names, resources, run)
        loop = _Loop(context, instructions)
        try:
            answer = loop.answer()
        except OxyError as error:
            error.partial = error.partial or loop.work_so_far()
            raise
    run.warn(*answer.warnings)
    for question, sql in instructions.examples:
        if answer.sql and _squeezed(answer.sql.lower()) == _squeezed(sql.lower()):
            run.warn(
                f"The model copied the verified query for “{question}” unchanged. "
                "Check that it answers your question."
            )
    whole_run.on_success.extend(run.on_success)
    return answer


class _Loop:
    def __init__(self, context: ToolContext, instructions: Instructions) -> None:
        self.context, self.run, self.agent = context, context.run, context.agent
        self.toolbox = Toolbox(context)
        offered = self.toolbox.offered
        self.sql_tool = next((t.spec.name for t in offered if t.type == "execute_sql"), None)
        self.private = context.resources.files.defaults.share_with_model == "schema"
        self.messages: list[Message] = [UserMessage(context.question)]
        # What each call gave, to notice a repeat.
        self.results: dict[str, tuple[ToolResult, Answer | None]] = {}
        others = [t.type for t in offered if t.spec.name != self.sql_tool]
        only_queries = set(others) <= {"validate_sql", "visualize", LOOK_UP}
        self.request = Request(
            self.agent.model,
            instructions.text,
            remembered(self.run.history, self.sql_tool, self.private),
            tools=tuple(tool.spec for tool in offered),
            effort=self.agent.reasoning.effort if self.agent.reasoning else None,
            stream=self._speaks_to_the_person(),
            identity=instructions.identity,
            first_tool=self.sql_tool if only_queries else None,
        )

    def answer(self) -> Answer:
        repeats = 0
        for _ in range(self.agent.max_tool_calls):
            try:
                reply = self._ask()
            except (ModelError, ProjectError) as error:
                if self.work_so_far().df is None:
                    raise
                stand_alone(error, self.run)
                return self.work_so_far()
            found = [t.spec for t in self.toolbox.found if t.spec not in self.request.tools]
            if found and not reply.calls and not reply.text.strip():
                # Some servers drop a call to a tool that was found but not offered.
                self.request = replace(self.request, tools=(*self.request.tools, *found))
                continue
            if not reply.calls and not is_broken_call(reply.text):
                return self._finish(reply.text.strip())
            if reply.text and self.request.stream:
                self.run.emit(TextStreamed("", restart=True))
            earlier = [self.results.get(_signature(call)) for call in reply.calls]
            if earlier and all(e and e[1] and e[1].df is not None for e in earlier):
                return self._finish_for_the_model(earlier[-1][1] if earlier[-1] else None)
            repeats = repeats + 1 if all(e and e[0].failed for e in earlier) else 0
            if repeats >= MAX_REPEATS:
                return self._stop("The model kept repeating a call that failed")
            self._act(reply)
        return self._stop(f"The agent used all {self.agent.max_tool_calls} of its `max_tool_calls`")

    def work_so_far(self) -> Answer:
        answers = self.context.answers[::-1]
        last = next((a for a in answers if a.df is not None), None)
        last = last or next((a for a in answers if a.sql), Answer())
        chart = next((a.chart for a in answers if a.chart is not None), None)
        return Answer("", last.df, last.sql, chart, database=last.database, warnings=last.warnings)

    def _ask(self) -> Reply:
        request = replace(self.request, messages=tuple(self.messages))
        reply = self.context.resources.models.chat(request, self.run)
        if reply.calls or not request.tools:
            return reply
        call_id = f"text{len(self.messages):05}"
        if call := call_in_text(reply.text, self.sql_tool, call_id):
            return Reply(without_call_markup(reply.text) or " ", (call,))
        # A workflow may want the SQL itself, for its next task.
        in_workflow = any(kind_of(path) == "workflow" for path in self.run.stack)
        expects_a_query = self.sql_tool and not in_workflow and self.work_so_far().df is None
        if expects_a_query and self.sql_tool and (sql := sql_in_text(reply.text)):
            call = ToolCall(call_id, self.sql_tool, {"sql": sql})
            if _signature(call) not in self.results:
                return Reply(" ", (call,))
        return reply

    def _act(self, reply: Reply) -> None:
        if not reply.calls:
            self.messages += [
                Reply(without_call_markup(reply.text) or "…"),
                UserMessage(CALL_AGAIN),
            ]
            return
        self.messages.append(replace(reply, text=reply.text.strip()))
        for result, output in self.toolbox.call_all(reply.calls, self.run):
            signature = _signature(result.call)
            if result.failed and signature in self.results:
                result = replace(result, text=f"{REPEATED}\n{result.text}")
            self.results[signature] = result, output.answer if output else None
            self.messages.append(result)

    def _finish(self, text: str) -> Answer:
        answer = replace(self.work_so_far(), text=text)
        results = [message for message in self.messages if isinstance(message, ToolResult)]
        used = [self.toolbox.resolve(result.call) for result in results if not result.failed]
        needs_one = used or any(tool.type == "execute_sql" for tool in self.toolbox.tools)
        if needs_one and all(tool and tool.type in (SEARCH, LOOK_UP) for tool in used):
            self.run.warn("No query ran, so nothing in the data backs this answer.")
        elif results and results[-1].failed and answer.df is not None:
            self.run.warn("The last step failed, so the table is that of an earlier query.")
        elif not text and answer.df is None:
            self.run.warn("The model ended with an empty reply.")
        sources = [self.request.instructions, self.context.question, answer.sql or ""]
        sources += [turn.question for turn in self.run.history]
        sources += [result.text for result in results if not result.failed]
        tables = [a.df for a in self.context.answers if a.df is not None]
        if numbers := unsupported_numbers(text, sources, tables):
            self.run.warn(warning_about(numbers))
        if self.private:
            # The model was not told these, so it cannot pass them on.
            withheld = [a.text for a in self.context.answers if a.text]
            answer = replace(answer, text="\n\n".join([text, *withheld]).strip())
        return answer

    def _finish_for_the_model(self, repeated: Answer | None) -> Answer:
        """A model that asks again for a result it has will not stop, so it is offered no tools."""
        self.context.answers.extend([repeated] if repeated else [])
        question, resources = self.context.question, self.context.resources
        return summarise(question, self.work_so_far(), self.agent.model, None, resources, self.run)

    def _stop(self, reason: str) -> Answer:
        answer, last = self.work_so_far(), self.messages[-1]
        failure = f" The last error: {last.text}" if getattr(last, "failed", False) else ""
        if answer.df is not None:
            self.run.warn(f"{reason}, so it stopped. The table is its work so far.{failure}")
            return answer
        self.run.on_success.clear()
        self.run.warn(f"{reason}, so it stopped. No query gave a result.{failure}")
        return replace(answer, text="I could not answer this. Reword it, or try a stronger model.")

    def _speaks_to_the_person(self) -> bool:
        files = self.context.resources.files
        return all(
            kind_of(path) == "agent" and isinstance(files.agent(path), RouterFile)
            for path in self.run.stack[:-1]
        )


def _squeezed(sql: str) -> str:
    return " ".join(sql.split()).rstrip("; ")


def _signature(call: ToolCall) -> str:
    arguments = call.arguments
    if not isinstance(arguments, str) and set(arguments) <= {"sql", "query"}:
        arguments = _squeezed(sql_argument(arguments))
    return json.dumps([call.name, arguments], sort_keys=True, default=str)
