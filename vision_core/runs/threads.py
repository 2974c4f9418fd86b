"""How the worker's threads share a computer that has no hyperthreads to spare for other programs."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

import psutil

from vision_core.runs.supervisor import SHARE_VARIABLE


def arrange_threads() -> Callable[[], None]:
    """Call this before torch is imported. Returns what lets the threads move between cores again."""
    if psutil.cpu_count() == psutil.cpu_count(logical=False) and "OMP_NUM_THREADS" not in os.environ:
        if os.environ.get(SHARE_VARIABLE):
            _leave_a_core_to_the_pages()
        elif sys.platform == "linux":
            return _bind_to_cores()
    return lambda: None


def _leave_a_core_to_the_pages() -> None:
    import torch

    torch.set_num_threads(max(1, torch.get_num_threads() - 1))


def _bind_to_cores() -> Callable[[], None]:
    """Beside a busy program two threads would share a core, where a convolution has them spin for each other."""
    cores = os.sched_getaffinity(0)
    os.environ.setdefault("OMP_PROC_BIND", "true")

    def free_threads() -> None:
        for thread in psutil.Process().threads():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(thread.id, cores)

    return free_threads
