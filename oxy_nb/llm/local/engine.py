"""One loaded model, which writes one reply at a time."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from transformers import AutoTokenizer
from transformers.utils import logging

from oxy_nb.errors import ModelError
from oxy_nb.events import Progress
from oxy_nb.llm.local import weights
from oxy_nb.llm.local.chat_format import ChatFormat
from oxy_nb.llm.local.decoding import Decoder
from oxy_nb.llm.local.steering import steering_for
from oxy_nb.llm.messages import Completion, Reply, Request
from oxy_nb.llm.prose import Prose
from oxy_nb.run import Run

MAX_REPLY_TOKENS = 512
MIN_REPLY_TOKENS = 64
MAX_CONTEXT_TOKENS = 32_768
# A reply is in a loop once it ends in this many tokens that only repeat, at least three times.
LOOP_TOKENS = 48
_THINKING = re.compile(r"<think>.*?(</think>|\Z)", re.DOTALL)


class Engine:
    def __init__(self, folder: Path, name: str, run: Run) -> None:
        self._name = name
        with _quietly():
            self._tokenizer = AutoTokenizer.from_pretrained(
                folder, local_files_only=True, trust_remote_code=False
            )
            if not self._tokenizer.chat_template:
                raise ModelError(f"{name} is no chat model. Choose its instruction-tuned version.")
            model = weights.load(folder, name, run)
        self._form = ChatFormat(self._tokenizer)
        self._decoder = Decoder(model)
        ends = model.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id}
        context = getattr(model.config.get_text_config(), "max_position_embeddings", None)
        self._context = min(context or MAX_CONTEXT_TOKENS, MAX_CONTEXT_TOKENS)

    def complete(self, request: Request, prose: Prose, timeout: float, run: Run) -> Completion:
        deadline = time.monotonic() + timeout
        steering = steering_for(request, self._form)
        prompt = self._encode(request, steering.start)
        limit = min(request.max_tokens or MAX_REPLY_TOKENS, self._context - len(prompt))
        tokens: list[int] = []
        text, reply, cut_off = "", None, False
        for token in self._decoder.generate(prompt, run):
            if not tokens:
                run.emit(Progress("The local model is writing"))
            if time.monotonic() > deadline:
                raise ModelError(
                    f"{self._name} did not finish its reply within {timeout:g} s. Choose a hosted "
                    "model, or raise `defaults.model_timeout` in config.yml."
                )
            if token in self._ends:
                break
            tokens.append(token)
            text = self._decode(tokens)
            if request.tools and (reply := steering.finished(text)):
                break
            if not steering.start:
                prose.show(self._form.prose(text).rstrip("\ufffd"))
            if cut_off := len(tokens) >= limit or _loops(tokens):
                break
        if reply is None and not cut_off:
            reply = steering.closed(text.rstrip().removesuffix("</tool_call>").rstrip('"}] \n'))
        whole = steering.start + text
        reply = replace(reply, text=self._form.prose(whole)) if reply else Reply(whole.strip())
        return Completion(reply, len(prompt) + len(tokens), cost=0.0, cut_off=cut_off)

    def _encode(self, request: Request, start: str) -> list[int]:
        """The prompt, less the oldest turns if it would not fit."""
        while True:
            text = (self._form.prompt(request) + start).encode(errors="replace").decode()
            prompt: list[int] = self._tokenizer.encode(
                text, add_special_tokens=False, verbose=False
            )
            if len(prompt) + MIN_REPLY_TOKENS <= self._context:
                return prompt
            if not request.history:
                raise ModelError(
                    f"The prompt has {len(prompt):,} tokens, and {self._name} reads at most "
                    f"{self._context:,}. Shorten the instructions, or choose a hosted model."
                )
            request = request.without_oldest_turn()

    def _decode(self, tokens: list[int]) -> str:
        text = self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False)
        return _THINKING.sub("", text)


def _loops(tokens: list[int]) -> bool:
    for period in range(1, len(tokens) // 3 + 1):
        span = max(LOOP_TOKENS, 3 * period)
        if span <= len(tokens) and tokens[-span:-period] == tokens[period - span :]:
            return True
    return False


@contextmanager
def _quietly() -> Iterator[None]:
    """Without the bar that transformers would draw in the notebook."""
    shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            logging.enable_progress_bar()
