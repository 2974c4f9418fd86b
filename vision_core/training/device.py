"""Which hardware trains, and whether a plan fits it."""

import gc
import os
import platform
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from typing import Literal, get_args

import psutil
import torch

from vision_core.data.names import counted
from vision_core.errors import VisionLabError
from vision_core.training.plan import Device, Hardware
from vision_core.training.recipe import DeviceChoice

# Taken before any plan changes it.
USUAL_THREADS = torch.get_num_threads()
PICTURES_SHARE_OF_CARD = 0.4  # of its free memory


def pick_hardware(choice: DeviceChoice = "auto") -> Hardware:
    """CUDA, then Apple's MPS, then the CPU, unless one is named."""
    if choice != "auto" and not _available(choice):
        raise VisionLabError(f"This computer has no {choice} device that PyTorch can use. Choose auto or cpu.")
    device = next(name for name in get_args(Device) if choice in ("auto", name) and _available(name))
    precision: Literal["float32", "bfloat16"] = "bfloat16" if _bfloat16_pays(device) else "float32"
    if device == "cuda":
        name = f"{torch.cuda.get_device_name()} graphics card (CUDA)"
    else:
        name = "Apple graphics chip (MPS)" if device == "mps" else f"processor (CPU, {counted(USUAL_THREADS, 'core')})"
    return Hardware(
        device=device,
        name=name,
        precision=precision,
        threads=USUAL_THREADS,
        torch_version=str(torch.__version__),
        multiplications_per_second={kind: matrix_speed(device, kind) for kind in ("float32", precision)},
    )


def wants_untried_speed() -> bool:
    """bfloat16 and CUDA graphs have yet to run on a card, so they are off unless asked for."""
    return os.environ.get("VISION_LAB_FAST_CUDA") == "1"


def exact_convolutions() -> AbstractContextManager[None]:
    """On a card: so that a run repeats, and its test score is the one that a processor would give."""
    exact: AbstractContextManager[None] = torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)
    return exact


def home_for(size: int, device: str) -> str:
    """Where `size` bytes of pictures wait. Those that would crowd a card stay behind, and go over batch by batch."""
    if device != "cuda":
        return device
    gc.collect()  # a run that failed may still be holding memory
    torch.cuda.empty_cache()
    return device if size <= PICTURES_SHARE_OF_CARD * torch.cuda.mem_get_info()[0] else "cpu"


@cache
def matrix_speed(device: str, precision: str) -> float:
    """Multiplications a second, in the quickest of a few products. Time estimates rest on it."""
    left, right = (
        torch.ones(shape, device=device, dtype=getattr(torch, precision)) for shape in ((1024, 384), (384, 1024))
    )
    return round(1024 * 384 * 1024 / quickest(lambda: left @ right, device, tries=20), -6)


def quickest(work: Callable[[], object], device: str, tries: int) -> float:
    """Seconds for the quickest of some tries: the first warms up, and other programs only ever add time."""
    durations = []
    for _ in range(tries):
        began = time.perf_counter()
        work()
        getattr(torch, device).synchronize()
        durations.append(time.perf_counter() - began)
    return min(durations)


def fit_to_this_machine(planned: Hardware) -> Hardware:
    """The planned hardware as far as this computer has it, for a run that began on another."""
    here = pick_hardware(planned.device if _available(planned.device) else "auto")
    precision = planned.precision if here.precision == "bfloat16" else here.precision
    threads = min(planned.threads, psutil.cpu_count() or 1)
    return here.model_copy(update={"precision": precision, "threads": threads})


def is_out_of_memory(error: BaseException) -> bool:
    # Only CUDA has an exception type for it; the CPU and MPS raise a RuntimeError.
    phrases = ("out of memory", "allocate memory", "not enough memory", "bad_alloc")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or (
        isinstance(error, RuntimeError) and any(phrase in str(error) for phrase in phrases)
    )


def _bfloat16_pays(device: str) -> bool:
    """Only where there are instructions for it."""
    if device == "cuda":
        return wants_untried_speed() and torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and platform.machine() in ("x86_64", "AMD64") and torch.cpu._is_avx512_bf16_supported()


def _available(device: str) -> bool:
    return bool(getattr(torch, device).is_available())
