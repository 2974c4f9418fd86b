"""The links to a shared dashboard."""

from contextlib import suppress
from dataclasses import dataclass

import segno
import streamlit as st

from pages.widgets.gate import HOST_ENTRY, JOIN
from vision_core.classroom.door import Door
from vision_core.classroom.network import EVERYWHERE, LOOPBACK


@dataclass(frozen=True)
class Invitation:
    door: Door

    @property
    def links(self) -> list[str]:
        """One for each network that this computer is on, the likeliest first."""
        names = [name for name in st.get_option("server.allowedHosts") if name not in ("localhost", LOOPBACK)]
        return [_link(name) for name in names or [LOOPBACK]]

    @property
    def host_link(self) -> str:
        # On loopback the camera works, and the key stays off the network.
        listening = st.get_option("server.address")
        return f"{_link(LOOPBACK if listening == EVERYWHERE else listening)}{HOST_ENTRY}?key={self.door.host_key}"

    def code(self, link: str) -> segno.QRCode:
        return segno.make_qr(f"{link}{JOIN}?key={self.door.class_key}")

    def announce(self) -> None:
        first, *others = self.links
        print(f"\nFor you alone, to be the host: {self.host_link}\n")
        with suppress(UnicodeEncodeError):  # output that is not a terminal may have no block characters
            self.code(first).terminal(compact=True, border=2)
        print(f"\nFor the class: {first}" + "".join(f"\n           or: {link}" for link in others))
        print(f"Passcode: {self.door.spoken_passcode}\n", flush=True)


def _link(address: str) -> str:
    return f"http://{address}:{st.get_option('server.port')}"
