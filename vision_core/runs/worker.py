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

    from vision_core.runs.execute import execute
    from vision_core.runs.store import waiting_runs
    from vision_core.training.warm_up import warm_up

    print(warm_up().model_dump_json(), flush=True)
    gc.freeze()  # so that collections skip torch's million objects
    while True:
        wake.clear()
        broken = set()
        # Picked afresh each time, since whose turn it is depends on who has arrived meanwhile.
        while run := next((run for run in waiting_runs() if run not in broken), None):
            try:
                with run.taken() as ours:
                    if ours:
                        execute(run)
            except Exception:
                broken.add(run)
                logging.exception("Run %s could not be trained.", run.id)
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
