"""Greedy decoding that checks several guessed tokens in each pass over the weights."""

from __future__ import annotations

import inspect
import time
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from oxy_nb.events import Progress
from oxy_nb.llm.local.cache import PrefixCache, shared
from oxy_nb.run import Run

# A prompt is read in pieces of about this long, so that Stop is heard between them.
PIECE_SECONDS = 0.5
MIN_PIECE_TOKENS = 32
MAX_PIECE_TOKENS = 512
# How many tokens are guessed, by the length of the match that suggests them.
GUESSES = {4: 11, 3: 7, 2: 5, 1: 3}


class Decoder:
    """Not thread-safe."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._cache = PrefixCache(model.config)
        self._piece = MIN_PIECE_TOKENS * 2
        # transformers renamed it within version 5.
        renamed = "cache" in inspect.signature(model.forward).parameters
        self._cache_argument = "cache" if renamed else "past_key_values"

    def generate(self, prompt: Sequence[int], run: Run) -> Iterator[int]:
        """The likeliest next token, again and again until the caller stops."""
        with torch.inference_mode():
            memory = self._cache.take(prompt)
        self._read(memory, prompt, run)
        tokens = list(prompt)
        while True:
            run.cancellation.check()
            guesses = _guess(tokens) if memory.rewinds else []
            chosen = self._forward(memory, tokens[len(memory.tokens) :] + guesses, len(guesses) + 1)
            right = shared(guesses, chosen)
            memory.rewind(len(tokens) + right)
            tokens += chosen[: right + 1]
            yield from chosen[: right + 1]

    def _read(self, memory: Any, prompt: Sequence[int], run: Run) -> None:
        """Read all of the prompt but its last piece, which goes with the first guesses."""
        while len(prompt) - (known := len(memory.tokens)) > self._piece:
            run.cancellation.check()
            run.emit(Progress(f"The local model is reading: {known / len(prompt):.0%}"))
            start = time.perf_counter()
            self._forward(memory, list(prompt[known : known + self._piece]), 1)
            fitting = int(self._piece * PIECE_SECONDS / (time.perf_counter() - start))
            self._piece = min(max(fitting // 16 * 16, MIN_PIECE_TOKENS), MAX_PIECE_TOKENS)
            self._cache.trim()

    @torch.inference_mode()
    def _forward(self, memory: Any, tokens: list[int], wanted: int) -> list[int]:
        """The likeliest token after each of the last `wanted`."""
        try:
            logits = self._model(
                input_ids=torch.tensor([tokens], device=self._model.device),
                use_cache=True,
                logits_to_keep=wanted,
                **{self._cache_argument: memory.states},
            ).logits
        except BaseException:
            # Some layers have taken the tokens, and others have not.
            memory.rewind(len(memory.tokens))
            raise
        memory.tokens += tokens
        chosen: list[int] = logits[0, -wanted:].argmax(-1).tolist()
        return chosen


def _guess(tokens: list[int]) -> list[int]:
    """What followed the last tokens when they last occurred: SQL and prose copy from the prompt."""
    best, end = 0, 0
    for place in range(len(tokens) - 2, max(GUESSES), -1):
        if tokens[place] == tokens[-1]:
            length = shared(
                tokens[place : place - max(GUESSES) : -1], tokens[: -max(GUESSES) - 1 : -1]
            )
            if length > best:
                best, end = length, place + 1
            if best == max(GUESSES):
                break
    # Even a blind guess pays, since torch's attention is slower for one token than for two.
    return tokens[end : end + GUESSES[best]] if best else tokens[-1:]
