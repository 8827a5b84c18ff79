"""The one model call that a decision may make."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from oxy_nb.config.models import LOCAL_MODEL
from oxy_nb.errors import Cancelled, OxyError
from oxy_nb.llm.messages import Request, UserMessage
from oxy_nb.routing.inquiry import Inquiry
from oxy_nb.routing.routes import Route

MAX_PURPOSE_CHARACTERS = 400
EXAMPLES_SHOWN = 3
LOCAL_REPLY_TOKENS = 150


class NotAsked(Exception):
    """The model gave no opinion. The message says why."""


def purpose(route: Route) -> str:
    """What a route is for, in a line."""
    examples = (*route.examples, *route.taught)[:EXAMPLES_SHOWN]
    pieces = [
        route.role,
        route.description,
        examples and "Answers: " + "; ".join(examples),
        route.keywords and "Topics: " + ", ".join(route.keywords),
    ]
    text = " ".join(" | ".join(piece for piece in pieces if piece).split())
    text = text[:MAX_PURPOSE_CHARACTERS] or route.name
    if route.exclusions:
        text += " | Not for: " + "; ".join(route.exclusions)[:MAX_PURPOSE_CHARACTERS]
    return text


def instructions(inquiry: Inquiry, task: str) -> str:
    """The router's own instructions, which are no template, and then the task."""
    return "\n\n".join(filter(None, [(inquiry.router.system_instructions or "").strip(), task]))


def may_confirm(inquiry: Inquiry) -> bool:
    """The default local model says yes to near misses too often (see docs/benchmarks.md)."""
    try:
        model = inquiry.resources.models.resolve(_model_name(inquiry), inquiry.run)
    except OxyError:
        return True
    return (model.vendor, model.model_ref) != ("local", LOCAL_MODEL)


def consult(inquiry: Inquiry, task: str, question: str) -> str:
    """The model's reply. A model that fails is reported, and does not fail the question."""
    if inquiry.mode == "preview":
        raise NotAsked("A preview asks no model.")
    if inquiry.model_asked:
        raise NotAsked("The model has been asked once already.")
    models, run, reasoning = inquiry.resources.models, inquiry.run, inquiry.router.reasoning
    inquiry.model_asked = True
    try:
        model = models.resolve(_model_name(inquiry), run)
        if inquiry.mode == "decide" and models.needs_download(model):
            raise NotAsked("The local model is not downloaded yet; asking a question fetches it.")
        request = Request(
            _model_name(inquiry),
            instructions(inquiry, task),
            messages=(UserMessage(question),),
            purpose="intent",
            effort=reasoning.effort if reasoning else None,
            # A hosted model gets no limit, because its reasoning would count against it.
            max_tokens=LOCAL_REPLY_TOKENS if model.vendor == "local" else None,
        )
        reply = models.chat(request, run)
    except Cancelled:
        raise
    except OxyError as error:
        run.warn(f"The router could not ask its model, and went on without it. {error}")
        raise NotAsked("The model could not be asked.") from None
    # Some models answer with a tool call although none was offered.
    arguments = reply.calls[0].arguments if reply.calls else reply.text
    return arguments if isinstance(arguments, str) else json.dumps(dict(arguments))


def json_in(reply: str) -> Any:
    """The first JSON object or list in a reply, whatever stands around it."""
    for opening in re.finditer(r"[{\[]", reply[:2000]):
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder().raw_decode(reply, opening.start())[0]
    return None


def option_named(answer: object, options: Iterable[str]) -> str | None:
    """The option that a model means by its label, or by its file's name."""
    said = str(answer).strip(" \n`'\"*.").casefold()
    labels = {option.casefold(): option for option in options}
    near = [
        option
        for label, option in labels.items()
        if said in (name := label.rpartition("/")[2], name.partition(".")[0])
    ]
    return labels.get(said) or (near[0] if len(near) == 1 else None)


def _model_name(inquiry: Inquiry) -> str | None:
    return inquiry.router.intent_model or inquiry.router.model
