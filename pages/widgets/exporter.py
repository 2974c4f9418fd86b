"""Taking a model away. It offers every format in `vision_core.FORMATS`."""

import json
import subprocess
import sys
import threading
from dataclasses import dataclass

import streamlit as st

from pages.widgets import text
from pages.widgets.stale import refresh_if_deleted
from vision_core import FORMATS, Run, VisionLabError, workspace
from vision_core.data.names import counted
from vision_core.runs.supervisor import child_environment

COMMAND = [sys.executable, "-c", "from vision_core.cli import main; main()"]
_one_export = threading.Lock()  # each takes a torch of its own, and a class may all press at once


@dataclass(frozen=True)
class Ready:
    name: str
    content: bytes
    example: str
    checked: int


@st.fragment
def export_card(run: Run) -> None:
    refresh_if_deleted(run)
    with st.card("Take it with you", caption="One file, with the class names and the way it reads pictures."):
        kind = st.radio(
            "Format",
            list(FORMATS),
            format_func=lambda kind: FORMATS[kind].title,
            captions=[choice.purpose for choice in FORMATS.values()],
            horizontal=True,
            key="export-format",
        )
        name = f"vision-lab-{run.id}-step-{run.outcome().step}{FORMATS[kind].suffix}"
        ready: Ready | None = st.session_state.get("export")
        place = st.empty()
        if ready is None or ready.name != name:
            if not place.button("Export", type="primary", icon=":material/ios_share:"):
                return
            with text.explained(), st.spinner("Exporting and checking. This can take half a minute.", show_time=True):
                st.session_state["export"] = ready = _export(run, kind, name)
        if ready and ready.name == name:
            with place.container():
                _offer(ready)


def _export(run: Run, kind: str, name: str) -> Ready:
    # In a process of its own: while torch traces a model, no other thread can safely run one.
    with _one_export, workspace.scratch_folder() as scratch:
        arguments = ["export", run.id, "--format", kind, "--out", str(scratch / name), "--json"]
        result = subprocess.run([*COMMAND, *arguments], capture_output=True, encoding="utf-8", env=child_environment())
        if result.returncode == 2:
            raise VisionLabError(result.stderr.splitlines()[-1])
        if result.returncode:
            print(result.stderr, file=sys.stderr)
            raise VisionLabError("The export failed. The terminal shows details to report.")
        summary = json.loads(result.stdout)
        return Ready(name, (scratch / name).read_bytes(), summary["example"], summary["checked"])


def _offer(ready: Ready) -> None:
    if ready.checked:
        text.say("<b>Checked.</b> It gave the same answers as this page on {}.", counted(ready.checked, "picture file"))
    with st.container(horizontal=True):
        label = f"Download ({len(ready.content) / 10**6:.1f} MB)"
        st.download_button(
            label, lambda: ready.content, ready.name, type="primary", icon=":material/download:", on_click="ignore"
        )
        if ready.example:
            st.download_button(
                "Download the example", ready.example, "example.py", icon=":material/code:", on_click="ignore"
            )
    if ready.example:
        st.code(ready.example, height=min(520, 40 + 21 * ready.example.count("\n")))
