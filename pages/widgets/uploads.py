"""Uploads stay in the server's memory until they are let go."""

from collections.abc import Sequence

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from vision_core.data import access


def most_megabytes() -> int | None:
    """For an uploader to state. The gate enforces it."""
    return None if access.is_host() else access.UPLOAD_MEGABYTES


def where_they_go() -> str:
    if access.is_host():
        return "Nothing leaves this computer."
    return f"They go to the host’s computer: up to {access.MOST_FILES:,} files and {most_megabytes()} MB at a time."


def uploader_key(name: str) -> str:
    """A key that changes whenever uploads are released, which empties the widget."""
    return f"{name}-{st.session_state.get('uploads-released', 0)}"


def release(files: Sequence[UploadedFile]) -> None:
    # A new key alone would leave the files in memory until the tab is closed.
    if context := get_script_run_ctx():
        for file in files:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
    st.session_state["uploads-released"] = st.session_state.get("uploads-released", 0) + 1
