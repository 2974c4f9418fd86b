"""Where a shared dashboard listens, and the addresses at which others reach it."""

import socket
from ipaddress import IPv4Address

import psutil

from vision_core.errors import VisionLabError

EVERYWHERE, LOOPBACK = "0.0.0.0", "127.0.0.1"


def addresses(listening: str) -> list[str]:
    """The likeliest first. They are read from the interfaces, so nothing is sent anywhere."""
    states = psutil.net_if_stats()
    found = [
        IPv4Address(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family == socket.AF_INET and name in states and states[name].isup
    ]
    # Containers and virtual machines mostly take 172.x.x.x.
    found.sort(key=lambda address: (address.is_link_local, not address.is_private, address.packed[0] == 172))
    outward = [str(address) for address in found if not address.is_loopback]
    if listening == EVERYWHERE:
        if not outward:
            raise VisionLabError("This computer is on no network. Join one, or start a hotspot, and share again.")
        return outward
    if listening not in (*outward, LOOPBACK):
        choices = ", ".join([*outward, LOOPBACK])
        raise VisionLabError(f"--address should be one of this computer's own: {choices}; got {listening!r}.")
    return [listening]


def streamlit_flags(listening: str) -> list[str]:
    reachable = addresses(listening)
    return [
        f"--server.address={listening}",
        *(f"--server.allowedHosts={name}" for name in ("localhost", LOOPBACK, *reachable)),
        "--server.maxMessageSize=50",
        # Either stops Streamlit from asking the internet for this computer's public address.
        f"--browser.serverAddress={reachable[0]}",
        "--logger.hideWelcomeMessage=true",
    ]
