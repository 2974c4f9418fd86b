"""Runs as tasks on a Ray cluster whose nodes share the workspace. Ray places them, and retries them."""

import logging
import os
import socket
import uuid
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from vision_core import workspace
from vision_core.errors import VisionLabError
from vision_core.runs.records import MOST_RECOVERIES, Failure
from vision_core.runs.run import Run
from vision_core.runs.trainers import OnFault, ThisComputer, Waiting, train_if_queued
from vision_core.training.plan import Hardware
from vision_core.training.recipe import DeviceChoice

KNOCK_SECONDS = 3
ANSWER_SECONDS = 60
POLL_SECONDS = 0.3
SHARE_IT = "Every node needs the workspace at that same path, on a shared disk with file locks. Set VISION_LAB_HOME."


class Cluster:
    def __init__(self, address: str) -> None:
        self._ray, self._home = _connect(address), os.fspath(workspace.home())
        try:
            nodes = [node for node in self._ray.nodes() if node["Alive"] and node["Resources"].get("CPU", 0) >= 1]
            if not nodes:
                raise VisionLabError(f"The Ray cluster at {address} has no node with a CPU to train on.")
            nodes = [node for node in nodes if node["Resources"].get("GPU", 0) >= 1] or nodes
            self._require_shared_workspace(nodes)
        except BaseException:
            self.close()
            raise
        cpus, gpus = ([int(node["Resources"].get(kind, 0)) for node in nodes] for kind in ("CPU", "GPU"))
        # Without a GPU a run gets a whole node, as it would get this whole computer.
        self._needs = {"num_gpus": 1, "num_cpus": 1} if any(gpus) else {"num_cpus": min(cpus)}
        self.slots = sum(gpus) or sum(count // min(cpus) for count in cpus)

    def hardware(self, device: DeviceChoice) -> Hardware:
        found: Hardware | str = self._ray.get(self._ray.remote(**self._needs)(_hardware).remote(device))
        if isinstance(found, str):
            raise VisionLabError(f"On the Ray cluster: {found}")
        return found

    def drain(self, waiting: Waiting, on_fault: OnFault) -> None:
        train = self._ray.remote(**self._needs, max_retries=MOST_RECOVERIES)(_train)
        tasks: dict[Any, Run] = {}
        while True:
            # Ray is given no more than it can start, so that the rest keep their fair turns and can be cancelled.
            for run in [run for run in waiting() if run not in tasks.values()][: self.slots - len(tasks)]:
                tasks[train.remote(self._home, run.id)] = run
            if not tasks:
                return
            for task in self._ray.wait(list(tasks), timeout=POLL_SECONDS)[0]:
                run = tasks.pop(task)
                try:
                    self._collect(task, run)
                except Exception as error:
                    on_fault(run, error)

    def close(self) -> None:
        self._ray.shutdown()

    def _collect(self, task: Any, run: Run) -> None:
        try:
            problem = self._ray.get(task)
        except self._ray.exceptions.RayError as error:
            logging.getLogger(__name__).error("Ray could not train run %s: %s", run.id, error)
            problem = "The Ray cluster could not train this run; the terminal shows why."
        if problem:
            run.give_up(Failure(cause="other", message=problem, next_step="Put that right, then resume the run."))

    def _require_shared_workspace(self, nodes: list[dict[str, Any]]) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        with workspace.scratch_folder() as scratch, FileLock(token := scratch / uuid.uuid4().hex):
            looks = [
                self._ray.remote(num_cpus=0, scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], False))(
                    _sees_held
                ).remote(os.fspath(token))
                for node in nodes
            ]
            for node, look in zip(nodes, looks, strict=True):
                name = f"The Ray node {node['NodeManagerAddress']}"
                try:
                    seen = self._ray.get(look, timeout=ANSWER_SECONDS)
                except self._ray.exceptions.RayError as error:
                    raise VisionLabError(f"{name} did not answer. Is this Vision Lab installed there?") from error
                if not seen:
                    raise VisionLabError(f"{name} cannot see the workspace, {self._home}. {SHARE_IT}")


def check_cluster(address: str) -> None:
    Cluster(address).close()


def _connect(address: str) -> Any:
    if find_spec("ray") is None:
        raise VisionLabError("--ray needs the ray extra. In Vision Lab's folder, run: pip install '.[ray]'")
    unreachable = f"No Ray cluster answers at {address}. Check the address, and that `ray start` has been run."
    if address != "auto":
        # Ray itself would keep trying for minutes.
        try:
            socket.create_connection(_host_and_port(address), KNOCK_SECONDS).close()
        except (OSError, UnicodeError):
            raise VisionLabError(unreachable) from None
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # For a port that answers, but is not Ray's.
    os.environ.setdefault("RAY_NUM_REDIS_GET_RETRIES", "1")
    os.environ.setdefault("RAY_py_gcs_connect_timeout_s", str(KNOCK_SECONDS))
    import ray

    if ray.is_initialized():
        raise VisionLabError("This process is already connected to Ray. Call ray.shutdown() first.")
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise VisionLabError(f"{unreachable} Ray said: {error}") from error
    return ray


def _host_and_port(address: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and parts.netloc == address:
            return parts.hostname, parts.port
    raise VisionLabError(f"ray should be HOST:PORT, such as 192.168.0.5:6379, or auto; got {address!r}.")


# The rest runs on the nodes.


def _sees_held(path: str) -> bool:
    """Locks are all that keeps two nodes off one run, so seeing the file is not enough."""
    if not Path(path).exists():
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True


def _hardware(device: DeviceChoice) -> Hardware | str:
    try:
        return ThisComputer().hardware(device)
    except VisionLabError as error:
        return str(error)


def _train(home: str, run_id: str) -> str:
    """Returns the problem, if there is one that the run's folder cannot be told."""
    os.environ["VISION_LAB_HOME"] = home
    run = Run(run_id)
    if not run.folder.exists():
        return f"The Ray node {socket.gethostname()} cannot see the workspace, {home}. {SHARE_IT}"
    run.recover()  # when Ray retries the task of a worker that died
    ThisComputer().hardware("auto")
    train_if_queued(run)
    return ""
