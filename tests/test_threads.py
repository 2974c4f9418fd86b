"""The worker's threads on a computer without hyperthreads."""

import json
import os
import subprocess
import sys

import psutil
import pytest

from vision_core.runs.supervisor import SHARE_VARIABLE

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or psutil.cpu_count(logical=False) < 2, reason="needs two cores"
)

SCRIPT = """
import json, os, psutil
from vision_core.runs.threads import arrange_threads
psutil.cpu_count = lambda logical=True: os.cpu_count()
cores = lambda: sorted({tuple(os.sched_getaffinity(thread.id)) for thread in psutil.Process().threads()})
free_threads = arrange_threads()
import torch
torch.ones(2**22).add_(1)
training = cores()
free_threads()
print(json.dumps([torch.get_num_threads(), training, cores()]))
"""


def arranged(**environment):
    return json.loads(subprocess.check_output([sys.executable, "-c", SCRIPT], env=os.environ | environment))


def test_threads_keep_to_separate_cores_or_leave_one_to_a_class(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    anywhere = [psutil.Process().cpu_affinity()]
    threads, training, freed = arranged()
    assert sum(len(cores) == 1 for cores in training) == threads
    assert freed == anywhere
    assert arranged(**{SHARE_VARIABLE: "1"}) == [threads - 1, anywhere, anywhere]
