"""The long-lived process that trains queued runs. A line on its input wakes it; end of input ends it."""

import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable


def main() -> None:
    wake = threading.Event()
    follow_server(lambda _: wake.set())

    from vision_core.errors import VisionLabError
    from vision_core.runs.run import Run
    from vision_core.runs.store import recover_sweeps, waiting_runs
    from vision_core.runs.supervisor import RAY_VARIABLE, Greeting
    from vision_core.runs.threads import arrange_threads
    from vision_core.runs.trainers import choose_trainer

    free_threads = arrange_threads()
    try:
        trainer = choose_trainer(os.environ.get(RAY_VARIABLE))
        hardware = trainer.hardware("auto")
    except VisionLabError as error:
        print(Greeting(problem=str(error)).model_dump_json(), flush=True)
        os._exit(1)  # the usual way out would wait for the thread that reads the input
    if hardware.device != "cpu" or RAY_VARIABLE in os.environ:
        free_threads()
    print(Greeting(hardware=hardware, slots=trainer.slots).model_dump_json(), flush=True)
    gc.freeze()  # so that collections skip torch's million objects
    broken: set[Run] = set()

    def waiting() -> list[Run]:
        recover_sweeps()
        return [run for run in waiting_runs() if run not in broken]

    def pass_over(run: Run, error: Exception) -> None:
        broken.add(run)
        logging.error("Run %s could not be trained.", run.id, exc_info=error)

    while True:
        wake.clear()
        broken.clear()
        trainer.drain(waiting, pass_over)
        wake.wait()


def follow_server(hear: Callable[[str], None]) -> None:
    """Pass on the server's lines, and end with it. Call this before slow imports, which could outlast it."""

    def listen() -> None:
        for line in sys.stdin:
            hear(line)
        os._exit(0)

    # Ctrl+C reaches the server too, and the server closes the input.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=listen, daemon=True).start()


if __name__ == "__main__":
    main()
