"""A server on loopback that stands in for Hugging Face and for a dataset's own server."""

import hashlib
import io
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow
import pyarrow.parquet
from made_up import encoded

from vision_core.data.pictures import as_image


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.agents.append(self.headers["User-Agent"])
        content = self.server.files.get(self.path)
        self.send_response(404 if content is None else 200)
        self.send_header("ETag", f'"{hashlib.sha256(content or b"").hexdigest()}"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("Content-Length", str(len(content or b"")))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.spoil(self.server.files.get(self.path, b"")))

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """`files` maps paths to contents. `spoil` changes them on the way."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.spoil, server.url = {}, bytes, f"http://127.0.0.1:{server.server_port}"
        server.agents = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def parquet(pixels, labels, names=None, column="image"):
    pictures = [{"bytes": encoded(as_image(picture)), "path": None} for picture in pixels]
    features = {"info": {"features": {"label": {"names": names, "_type": "ClassLabel"}}}}
    table = pyarrow.table({column: pictures, "label": labels}, metadata=names and {"huggingface": json.dumps(features)})
    pyarrow.parquet.write_table(table, file := io.BytesIO(), row_group_size=100)
    return file.getvalue()


def hub_files(classic, pixels, labels, names, column="image"):
    """The last 100 pictures are the test part."""
    folder = f"/datasets/{classic.repository}/resolve/main/{classic.folder}"
    return {
        f"{folder}/{part}-00000-of-00001.parquet": parquet(pixels[chosen], labels[chosen], names, column)
        for part, chosen in (("train", slice(-100)), ("test", slice(-100, None)))
    }
