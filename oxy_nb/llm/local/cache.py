"""The attention states of recent prompts, kept so that a shared beginning is read only once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicCache, DynamicLayer

GROWTH_TOKENS = 256
# For all prompts together. The one in use may take more, if it is long.
MAX_CACHE_BYTES = 2**30
MAX_PROMPTS = 8
# A prompt is overwritten if that loses no more tokens than this, or than it keeps.
CHEAP_TO_LOSE = 64


class _Layer(DynamicLayer):
    """Writes in place; transformers' own layer copies all its states for every token."""

    def __init__(self) -> None:
        super().__init__()
        self.length = 0
        self.buffers: list[torch.Tensor] = []

    def update(self, keys: torch.Tensor, values: torch.Tensor, *args: Any, **options: Any) -> Any:
        start, end = self.length, self.length + keys.shape[-2]
        if not self.buffers or end > self.buffers[0].shape[-2]:
            size = end + GROWTH_TOKENS
            grown = [new.new_empty(*new.shape[:2], size, new.shape[-1]) for new in (keys, values)]
            for buffer, old in zip(grown, self.buffers, strict=False):
                buffer[:, :, :start] = old[:, :, :start]
            self.buffers = grown
        for buffer, new in zip(self.buffers, (keys, values), strict=True):
            buffer[:, :, start:end] = new
        self.length, self.is_initialized = end, True
        self.keys, self.values = (buffer[:, :, :end] for buffer in self.buffers)
        return self.keys, self.values

    def get_seq_length(self) -> int:
        return self.length


class Memory:
    """The tokens that the model has read, and their states."""

    def __init__(self, states: Any, rewinds: bool) -> None:
        self.tokens: list[int] = []
        self.states = states
        self.rewinds = rewinds

    def rewind(self, length: int) -> None:
        del self.tokens[length:]
        if self.rewinds:
            for layer in self.states.layers:
                layer.length = length

    @property
    def size(self) -> int:
        return sum(buffer.nbytes for layer in self.states.layers for buffer in layer.buffers)


class PrefixCache:
    def __init__(self, config: Any) -> None:
        self._config = config
        kinds = set(getattr(config.get_text_config(), "layer_types", None) or ())
        # A recurrent layer's state cannot be taken back to an earlier token.
        self._rewinds = kinds <= {"full_attention", "sliding_attention"}
        # The most recently used comes last.
        self._memories: list[Memory] = []

    def take(self, prompt: Sequence[int]) -> Memory:
        """A memory that holds as much of the prompt as is known, but never its last token."""
        if not self._rewinds:
            return Memory(DynamicCache(config=self._config), rewinds=False)
        memory = Memory(Cache(layer_class_to_replicate=_Layer), rewinds=True)
        if self._memories:
            best = max(self._memories, key=lambda known: shared(known.tokens, prompt))
            kept = min(shared(best.tokens, prompt), len(prompt) - 1)
            if len(best.tokens) - kept <= max(kept, CHEAP_TO_LOSE):
                self._memories.remove(memory := best)
                memory.rewind(kept)
            else:
                memory.tokens = best.tokens[:kept]
                for index, layer in enumerate(best.states.layers):
                    memory.states.update(*(b[:, :, :kept] for b in layer.buffers), index)
        self._memories.append(memory)
        self.trim()
        return memory

    def trim(self) -> None:
        while len(self._memories) > MAX_PROMPTS or (
            len(self._memories) > 1 and sum(m.size for m in self._memories) > MAX_CACHE_BYTES
        ):
            del self._memories[0]


def shared(first: Sequence[int], second: Sequence[int]) -> int:
    """The length of the common beginning."""
    differences = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
