"""One file from the network, with progress, certificate checks and a checksum."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vision_core import workspace
from vision_core.data import access

# The hub's client and its downloader report on their use unless told not to, and read this as they are imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# Short, so that a computer with no network hears so within seconds.
ANSWER_SECONDS = 5
BLOCK_BYTES = 2**16

Counter = Callable[[int, int], None]  # told the bytes received, and of how many


class FetchError(Exception):
    """The file did not arrive whole. Its caller knows what the user can do instead."""


def fetch_from_hub(repository: str, file: str, folder: Path, report: Counter, kind: str = "model") -> Path:
    import huggingface_hub as hub
    from huggingface_hub.utils.tqdm import tqdm

    class Progress(tqdm):
        received = 0

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.received += int(n or 0)
            report(min(self.received, size), size)

    with _fetching():
        address = hub.hf_hub_url(repository, file, repo_type=kind)
        published = hub.get_hf_file_metadata(address, timeout=ANSWER_SECONDS, token=False)
        size = published.size or 1
        path = Path(
            hub.hf_hub_download(repository, file, repo_type=kind, local_dir=folder, token=False, tqdm_class=Progress)
        )
        _require_checksum(path, "sha256", published.etag)
        return path


def fetch_address(address: str, md5: str, folder: Path, report: Counter) -> Path:
    """torchvision's own downloader has no time limit, and turns to plain HTTP when a certificate is bad."""
    import requests

    path = folder / address.rpartition("/")[2]
    # A slow server gets longer to send than a missing one gets to answer.
    with _fetching(), requests.get(address, stream=True, timeout=(ANSWER_SECONDS, 2 * ANSWER_SECONDS)) as response:
        response.raise_for_status()
        size = int(response.headers["Content-Length"])
        with path.open("wb") as file:
            for block in response.raw.stream(BLOCK_BYTES, decode_content=False):
                file.write(block)
                report(file.tell(), size)
        _require_checksum(path, "md5", md5)
    return path


@contextmanager
def _fetching() -> Iterator[None]:
    access.require_host("start a download")
    try:
        yield
    except Exception as error:  # the hub's client has changed its HTTP library, and its exceptions, twice
        if workspace.is_disk_full(error):
            raise
        logging.getLogger(__name__).info("The download failed: %s", error)
        raise FetchError from error


def _require_checksum(path: Path, algorithm: str, published: str | None) -> None:
    with path.open("rb") as file:
        if hashlib.file_digest(file, algorithm).hexdigest() != published:
            raise ValueError("the checksum is not the published one")
