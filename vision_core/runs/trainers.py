"""What takes runs from the queue and trains them: this computer, or a Ray cluster."""

from collections.abc import Callable
from typing import Protocol

from vision_core.runs.run import Run
from vision_core.training.plan import Hardware
from vision_core.training.recipe import DeviceChoice

# Asked afresh before each run, since whose turn it is depends on who has arrived meanwhile.
Waiting = Callable[[], list[Run]]
# Told of a run that could not even be marked as failed. It raises, or sees that the run is not offered again.
OnFault = Callable[[Run, Exception], None]


class Trainer(Protocol):
    slots: int  # runs at once

    def hardware(self, device: DeviceChoice) -> Hardware: ...

    def drain(self, waiting: Waiting, on_fault: OnFault) -> None:
        """Train until nothing waits."""

    def close(self) -> None: ...


class ThisComputer:
    slots = 1

    def hardware(self, device: DeviceChoice) -> Hardware:
        import vision_core.runs.execute  # noqa: F401  (slow, so not left for the first run)
        from vision_core.training.warm_up import warm_up

        return warm_up(device)

    def drain(self, waiting: Waiting, on_fault: OnFault) -> None:
        while runs := waiting():
            try:
                train_if_queued(runs[0])
            except Exception as error:
                on_fault(runs[0], error)

    def close(self) -> None:
        pass


def choose_trainer(ray: str | None) -> Trainer:
    from vision_core.runs.cluster import Cluster

    return ThisComputer() if ray is None else Cluster(ray)


def train_if_queued(run: Run) -> None:
    from vision_core.runs.execute import execute

    with run.taken() as ours:
        try:
            if ours:
                execute(run)
        except KeyboardInterrupt:
            run.stop()  # while it is still held, or a dashboard's worker would recover it
            raise
