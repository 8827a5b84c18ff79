"""What a failed call means, and whether to try it again."""

from __future__ import annotations

import random
from collections.abc import Callable, Coroutine, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx2
from pydantic_ai import exceptions as ai

from oxy_nb.errors import ModelError, OxyError
from oxy_nb.events import Progress
from oxy_nb.llm import background
from oxy_nb.llm.hosted.compatible import NotACompletion
from oxy_nb.llm.vendors import Endpoint
from oxy_nb.run import Run

T = TypeVar("T")

MAX_ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 60
MAX_DETAIL_LENGTH = 300


@dataclass(frozen=True)
class Failure:
    # Completes "Model `name` ...".
    problem: str
    advice: str
    attempts: int = 1
    retry_after: float | None = None


def with_retries(
    attempt: Callable[[], Coroutine[Any, Any, T]], endpoint: Endpoint, timeout: float, run: Run
) -> T:
    made = 0
    while True:
        made += 1
        try:
            return background.wait(attempt(), run, timeout)
        except OxyError:
            raise
        except Exception as error:
            # A server's rubbish can surface as any exception, from deep inside a client.
            failure = _diagnose(error, endpoint, timeout, run.redact)
        problem = f"Model `{endpoint.name}` at {endpoint.host} {failure.problem}"
        pause = failure.retry_after
        if pause is None:
            pause = FIRST_PAUSE_SECONDS * 2 ** (made - 1) * random.uniform(0.75, 1)
        if pause > LONGEST_PAUSE_SECONDS:
            raise ModelError(f"{problem}. It asks for a wait of {pause:.0f} s; try again then.")
        if made >= failure.attempts:
            tried = f" (tried {made} times)" if made > 1 else ""
            raise ModelError(f"{problem}{tried}. {failure.advice}")
        run.emit(Progress(f"{problem}. Trying again in {pause:.1f} s"))
        run.cancellation.sleep(pause)


def _diagnose(
    error: Exception, endpoint: Endpoint, timeout: float, redact: Callable[[str], str]
) -> Failure:
    causes = list(_causes(error))

    def caused_by(*kinds: type[BaseException]) -> BaseException | None:
        return next((cause for cause in causes if isinstance(cause, kinds)), None)

    def quoted(source: object) -> str:
        # Redacted before it is cut, so that no half of a key is left.
        return " ".join(redact(_message(source)).split())[:MAX_DETAIL_LENGTH].rstrip(".")

    check = "Check that `api_url` is the address of a model's API."
    if isinstance(error, ai.ModelHTTPError):
        return _refusal(error, quoted(error.body), endpoint)
    if rubbish := caused_by(NotACompletion):
        return Failure(f"sent something that is no reply: {quoted(rubbish) or 'nothing'}", check)
    if unreachable := caused_by(httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError):
        advice = "Check the network, that its server is running, and `api_url`."
        return Failure(f"cannot be reached: {quoted(unreachable) or 'no answer'}", advice)
    if caused_by(TimeoutError, httpx2.TimeoutException):
        advice = "Try again, or raise `defaults.model_timeout` in config.yml."
        return Failure(f"did not finish its reply within {timeout:g} s", advice, attempts=2)
    if caused_by(httpx2.TransportError, ai.ModelConnectionError):
        return Failure("dropped the connection before its reply ended", "Try again.", MAX_ATTEMPTS)
    if isinstance(error, ai.ModelRateLimitError | ai.ModelUnavailableError | ai.ModelServerError):
        return Failure(f"failed: {quoted(error)}", "Try again later.", MAX_ATTEMPTS)
    if isinstance(error, ai.ModelRequestRejectedError | ai.UserError | ai.ContentFilterError):
        return Failure(f"refused the request: {quoted(error)}", "Try another model.")
    return Failure(f"sent a reply that cannot be read: {quoted(error)}", check)


def _refusal(error: ai.ModelHTTPError, detail: str, endpoint: Endpoint) -> Failure:
    status = error.status_code
    problem = f"answered HTTP {status}" + (f": {detail}" if detail else "")
    if isinstance(error, ai.ModelQuotaExceededError):
        return Failure(problem, "Check the account's quota and billing.")
    if status in (408, 429) or status >= 500:
        return Failure(problem, "Try again later.", MAX_ATTEMPTS, error.retry_after)
    if status in (401, 403) or isinstance(error, ai.ModelAuthenticationError):
        variable = endpoint.key_variable
        advice = f"Check the key in {variable}." if variable else "Name its key with `key_var`."
        return Failure(problem, advice)
    if status == 404:
        return Failure(problem, f"Check `model_ref` ({endpoint.model_ref}) and `api_url`.")
    if isinstance(error, ai.ModelContextWindowExceededError):
        return Failure(problem, "Start again with --new, or shorten the agent's instructions.")
    return Failure(problem, "Check the model's entry in config.yml, or try another model.")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _message(body: object) -> str:
    while isinstance(body, Mapping) and (inner := body.get("error") or body.get("message")):
        body = inner
    return "" if body is None else str(body)
