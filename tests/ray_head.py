"""A real Ray of one node that stays on loopback. It writes its address to a file, and ends when its input closes."""

import os
import secrets
import sys
import tempfile
from pathlib import Path

# For the head and for whatever connects to it.
LOOPBACK_ONLY = {
    # Or Ray finds its address by aiming a socket at a public DNS server, and listens on that address.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(),  # or one is left in the home folder
}

if __name__ == "__main__":
    os.environ.update(LOOPBACK_ONLY, RAY_AUTH_TOKEN=os.environ["RAY_AUTH_TOKEN"])
    os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112  At Ray's usual 15, tasks starve beside other tests.
    import ray
    from ray._private.node import Node

    # Even with no dashboard and no usage reports, this process would start and ask three clouds for their metadata.
    assert callable(Node.start_api_server)
    Node.start_api_server = lambda *_, **__: None
    # A short path, for the sockets in it.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        head = ray.init(
            "local",
            num_cpus=int(sys.argv[2]),
            num_gpus=int(sys.argv[3]),
            resources={"TPU": 0},  # looking into one asks a cloud too
            include_dashboard=False,
            object_store_memory=100 * 2**20,
            _node_ip_address="127.0.0.1",
            _temp_dir=folder,
        )
        Path(sys.argv[1]).write_text(head.address_info["gcs_address"])
        sys.stdin.read()
        ray.shutdown()
