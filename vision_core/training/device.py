"""Which hardware trains, and whether a plan fits it."""

import math
import platform
from functools import partial

import psutil
import torch

from vision_core.errors import VisionLabError
from vision_core.models.layers import shapes
from vision_core.training.plan import Hardware, Plan
from vision_core.training.recipe import DeviceChoice

# Taken before any plan changes it.
USUAL_THREADS = torch.get_num_threads()


def pick_hardware(choice: DeviceChoice = "auto") -> Hardware:
    """CUDA, then Apple's MPS, then the CPU, unless one is named."""
    if choice != "auto" and not _available(choice):
        raise VisionLabError(
            f"This computer has no {choice} device that PyTorch can use. Choose auto or cpu."
        )
    hardware = partial(Hardware, threads=USUAL_THREADS, torch_version=str(torch.__version__))
    if choice in ("auto", "cuda") and _available("cuda"):
        name = f"{torch.cuda.get_device_name()} graphics card (CUDA)"
        return hardware(device="cuda", name=name, precision="float32")
    if choice in ("auto", "mps") and _available("mps"):
        return hardware(device="mps", name="Apple graphics chip (MPS)", precision="float32")
    # bfloat16 pays only where the processor has instructions for it.
    native = platform.machine() in ("x86_64", "AMD64") and torch.cpu._is_avx512_bf16_supported()
    name = f"processor (CPU, {USUAL_THREADS} {'core' if USUAL_THREADS == 1 else 'cores'})"
    return hardware(device="cpu", name=name, precision="bfloat16" if native else "float32")


def fit_to_this_machine(planned: Hardware) -> Hardware:
    """The planned hardware as far as this computer has it, for a run that began on another."""
    here = pick_hardware(planned.device if _available(planned.device) else "auto")
    precision = planned.precision if here.precision == "bfloat16" else here.precision
    threads = min(planned.threads, psutil.cpu_count() or 1)
    return here.model_copy(update={"precision": precision, "threads": threads})


def require_memory(plan: Plan) -> None:
    """Fail now, with a message, where the system would later kill the process without one."""
    flow = [math.prod(shape) for shape in shapes(plan.blueprint.layers, plan.blueprint.preprocessing.shape)]
    pictures = (plan.train_pictures + plan.validation_pictures + plan.test_pictures) * flow[0]
    batch = 4 * plan.batch_size * sum(flow) if plan.hardware.device != "cuda" else 0
    if pictures + batch > psutil.virtual_memory().available:
        raise MemoryError


def is_out_of_memory(error: BaseException) -> bool:
    # Only CUDA has an exception type for it; the CPU and MPS raise a RuntimeError.
    phrases = ("out of memory", "allocate memory", "not enough memory", "bad_alloc")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or (
        isinstance(error, RuntimeError) and any(phrase in str(error) for phrase in phrases)
    )


def wait_for(device: str) -> None:
    """Let a GPU finish its queued work, so that a clock reading means something."""
    getattr(torch, device).synchronize()


def _available(device: str) -> bool:
    return bool(getattr(torch, device).is_available())
