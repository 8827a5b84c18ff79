"""The `python` tool, and the functions that come with a question."""

from __future__ import annotations

import asyncio
import ctypes
import inspect
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, cast

from oxy_nb.agent.excerpt import for_model
from oxy_nb.agent.tools.modules import ProjectModules
from oxy_nb.agent.tools.sharing import failure, settings_for, text_output
from oxy_nb.agent.tools.signatures import Signature, read_signature
from oxy_nb.agent.tools.threads import MIN_START_SECONDS, within
from oxy_nb.agent.tools.tool import Tool, ToolContext, ToolOutput
from oxy_nb.config.defaults import Defaults
from oxy_nb.config.section import did_you_mean
from oxy_nb.config.tools import PythonToolConfig
from oxy_nb.errors import Cancelled, OxyError, ProjectError
from oxy_nb.llm.messages import ToolSpec
from oxy_nb.results import Answer
from oxy_nb.run import Run

T = TypeVar("T")

MAX_ITEMS = 10_000

# A project's functions are read once for each time that their file is loaded.
_remembered_signature = lru_cache(maxsize=2048)(read_signature)


def python_tool(config: PythonToolConfig, context: ToolContext) -> list[Tool]:
    function = _imported(config, context)
    try:
        read = _remembered_signature if inspect.isfunction(function) else read_signature
        signature = read(function, config.function)
    except ProjectError as error:
        raise config.error(error.message, "function") from None
    description = config.description or signature.description or config.name
    call = partial(_call, function, signature, settings_for(config, context))
    return [Tool(ToolSpec(config.name, description, signature.schema), call, timed=True)]


def function_tools(context: ToolContext) -> list[Tool]:
    """The functions in `run.tools`."""
    tools = []
    for function in {id(function): function for function in context.run.tools}.values():
        inner = function.func if isinstance(function, partial) else function
        name = getattr(inner, "__name__", type(inner).__name__)
        if not callable(function):
            raise ProjectError(
                f"A tool must be a function, and this is a {type(function).__name__}."
            )
        signature = read_signature(function, name)
        spec = ToolSpec(name, signature.description or name, signature.schema)
        call = partial(_call, function, signature, settings_for(None, context))
        tools.append(Tool(spec, call, "python", timed=True))
    return tools


def _imported(config: PythonToolConfig, context: ToolContext) -> Callable[..., Any]:
    module_name, _, name = config.function.partition(":")
    files = context.resources.files
    load = partial(context.resources.shared(ProjectModules).load, module_name)
    seconds = max(files.defaults.tool_timeout, MIN_START_SECONDS)
    try:
        module = within(seconds, partial(_stoppably, load), context.run)
    except Cancelled:
        raise
    except BaseException as error:
        raise _import_failure(error, config, files.root) from None
    function: Any = module
    for key in name.split("."):
        function = getattr(function, key, None)
    if not callable(function):
        hint = did_you_mean(name, dir(module))
        raise config.error(f"`{module_name}` has no function `{name}`.{hint}", "function")
    return cast("Callable[..., Any]", function)


def _import_failure(error: BaseException, config: PythonToolConfig, root: Path) -> ProjectError:
    module = config.function.partition(":")[0]
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    reason = str(error) if isinstance(error, OxyError) else f"{type(error).__name__}: {error}"
    message = f"The tool `{config.name}` cannot import `{module}`. {reason}"
    for filename, line in reversed(places):
        path = Path(filename)
        if path.is_relative_to(root) and "site-packages" not in path.parts:
            return ProjectError(message, path.relative_to(root).as_posix(), line)
    if isinstance(error, ModuleNotFoundError):
        file = module.replace(".", "/") + ".py"
        message = f"The tool `{config.name}` needs {file} beside config.yml, and there is none."
    return config.error(message, "function")


def _call(
    function: Callable[..., Any],
    signature: Signature,
    defaults: Defaults,
    arguments: Mapping[str, Any],
    run: Run,
) -> ToolOutput:
    bound = signature.bind(function, arguments)

    def result() -> ToolOutput:
        value = bound()
        if inspect.isawaitable(value):
            # A loop of its own, which the function may block without holding up other work.
            value = asyncio.run(_awaited(value, run))
        return _output(value, defaults)

    try:
        return _stoppably(result, run)
    except BaseException as error:
        run.cancellation.check()
        raise failure(f"The tool raised {type(error).__name__}", str(error), defaults) from None


class _Stop(BaseException):
    """Raised inside a function whose run has ended, as Ctrl-C would be."""


def _stoppably(work: Callable[[], T], run: Run) -> T:
    """Do `work` in this thread, which must be one that has no other job."""
    thread, lock, running = threading.get_ident(), threading.Lock(), True

    def interrupt() -> None:
        with lock:
            if running:
                raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
                raise_in(ctypes.c_ulong(thread), ctypes.py_object(_Stop))

    try:
        with run.cancellation.calling(interrupt):
            return work()
    finally:
        with lock:
            running = False


async def _awaited(value: Awaitable[Any], run: Run) -> Any:
    task = asyncio.ensure_future(value)

    def cancel() -> None:
        with suppress(RuntimeError):
            task.get_loop().call_soon_threadsafe(task.cancel)

    with run.cancellation.calling(cancel):
        return await task


def _output(value: Any, defaults: Defaults) -> ToolOutput:
    if isinstance(value, Answer):
        return for_model(value, defaults)
    if (frame := _as_frame(value)) is not None:
        return for_model(Answer(df=frame), defaults)
    if isinstance(value, Iterator):
        items = list(islice(value, MAX_ITEMS + 1))
        value = items if len(items) <= MAX_ITEMS else ["(cut: there are more)", *items]
    if not isinstance(value, str):
        value = "" if value is None else _as_json(value)
    return text_output(value, defaults)


def _as_frame(value: Any) -> Any:
    """A pandas, Polars, Arrow or DuckDB table as a DataFrame, with any labels as columns."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(value, pandas.Series):
        value = value.to_frame("value" if value.name is None else value.name)
    if pandas and isinstance(value, pandas.DataFrame):
        labelled = any(value.index.names) or value.index.dtype.kind != "i"
        return value.reset_index(drop=not labelled, allow_duplicates=True)
    if hasattr(value, "__arrow_c_stream__") and hasattr(value, "columns"):
        import pyarrow

        return pyarrow.table(value).to_pandas()
    return None


def _as_json(value: Any) -> str:
    from pydantic_core import to_json

    def plain(other: Any) -> Any:
        if (frame := _as_frame(other)) is not None:
            return frame.to_dict("records")
        return other.tolist() if hasattr(other, "tolist") else str(other)

    try:
        return to_json(value, fallback=plain).decode()
    except ValueError:
        return repr(value)
