"""Loading a model onto the device, and in the number type, that suit this machine."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from transformers import AutoModelForCausalLM

from oxy_nb.events import Progress
from oxy_nb.llm.local import int8
from oxy_nb.run import Run


def load(folder: Path, name: str, run: Run) -> Any:
    device, dtype = _device_and_type()
    # On a processor this only maps the files, and reads nothing yet.
    model = AutoModelForCausalLM.from_pretrained(
        folder, dtype=dtype, local_files_only=True, use_safetensors=True, trust_remote_code=False
    )
    model = model.eval().requires_grad_(False).to(device)
    if device == "cpu" and (levels := int8.usable_levels()):
        _quantise(model, folder, int8.Inputs(levels), name, run)
    return model


def _device_and_type() -> tuple[str, Any]:
    if torch.cuda.is_available():
        return "cuda", torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float16
    if torch.backends.mps.is_available():
        return "mps", torch.bfloat16 if torch.backends.mps.is_macos_or_newer(14, 0) else torch.half
    return "cpu", torch.bfloat16


def _quantise(model: Any, folder: Path, inputs: int8.Inputs, name: str, run: Run) -> None:
    paths = [
        path
        for path, layer in model.named_modules()
        if type(layer) is torch.nn.Linear and layer.in_features % int8.BLOCK == 0
    ]
    files = {}
    for file in folder.glob("*.safetensors"):
        with safe_open(file, "pt") as stored:
            files.update(dict.fromkeys(stored.keys(), file))
    for done, path in enumerate(paths):
        run.cancellation.check()
        if done % 8 == 0:
            run.emit(Progress(f"Loading {name}: {done / len(paths):.0%}"))
        layer = model.get_submodule(path)
        weight = _read_apart(layer.weight, f"{path}.weight", files)
        model.set_submodule(path, int8.Int8Linear(weight, layer.bias, inputs))


def _read_apart(weight: torch.Tensor, key: str, files: dict[str, Path]) -> torch.Tensor:
    """The same weight from a mapping of its own, whose pages leave memory when it is dropped."""
    if key not in files:
        return weight
    with safe_open(files[key], "pt") as stored:
        apart = stored.get_tensor(key)
    # transformers rearranges the weights of some models as it loads them.
    same = apart.shape == weight.shape and torch.equal(apart[1].to(weight.dtype), weight[1])
    return apart if same else weight
