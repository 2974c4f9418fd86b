"""Tensors and the record that explains them, in one safetensors file."""

from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
from torch import Tensor

from vision_core import workspace
from vision_core.workspace import Record, Stored


def write_tensors(path: Path, tensors: Mapping[str, Tensor], record: Stored) -> None:
    workspace.write_file(path, pack_tensors(tensors, record))


def pack_tensors(tensors: Mapping[str, Tensor], record: Stored) -> bytes:
    packed = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(packed, {"vision-lab": record.model_dump_json()})


def read_tensors(path: Path, kind: type[Record]) -> tuple[dict[str, Tensor], Record]:
    with workspace.reading(path), safetensors.safe_open(path, framework="pt") as file:
        record = workspace.parse_record(file.metadata()["vision-lab"], kind)
        # Copies, because tensors that map the file would keep it from being replaced on Windows.
        return {name: file.get_tensor(name).clone() for name in file.keys()}, record  # noqa: SIM118
