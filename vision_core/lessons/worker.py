"""The long-lived process that trains lessons. Requests come in on its input, and results go out as they grow."""

import gc
import logging
import time
from collections.abc import Iterator
from queue import SimpleQueue

from vision_core.lessons.messages import Reply, Request
from vision_core.lessons.records import Result
from vision_core.runs.worker import follow_server

AT_ONCE = 4
# The smallest networks would be done before the eye could follow them.
ROUND_SECONDS = 0.1


def main() -> None:
    inbox = SimpleQueue[str]()
    follow_server(inbox.put)

    import torch

    from vision_core.lessons.experiments import experiment

    # Networks this small gain little from more, and a run may be using the other cores.
    torch.set_num_threads(1)
    gc.freeze()  # so that collections skip torch's million objects
    under_way: dict[int, Iterator[Result]] = {}
    while True:
        while not under_way or not inbox.empty():
            request = Request.model_validate_json(inbox.get())
            if request.settings:
                under_way[request.number] = experiment(request.settings)
            else:
                under_way.pop(request.number, None)
        began = time.monotonic()
        for number in list(under_way)[:AT_ONCE]:
            result = _advance(under_way[number])
            print(Reply(number=number, result=result.model_dump() if result else None).model_dump_json(), flush=True)
            if result is None or result.finished:
                del under_way[number]
        time.sleep(max(0, began + ROUND_SECONDS - time.monotonic()))


def _advance(results: Iterator[Result]) -> Result | None:
    try:
        return next(results)
    except Exception:
        logging.exception("A lesson could not be trained.")
        return None


if __name__ == "__main__":
    main()
