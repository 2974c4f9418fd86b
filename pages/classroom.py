"""How does the class join, and what is everyone doing?"""

from urllib.parse import urlsplit

import streamlit as st

from pages.widgets import gate, selection, text, visitor
from pages.widgets.invitation import Invitation
from pages.widgets.navigation import go_to
from vision_core import dataset_names
from vision_core.classroom.network import LOOPBACK
from vision_core.data import access
from vision_core.data.catalog import built_in, open_dataset
from vision_core.data.dataset import dataset_folder
from vision_core.data.names import counted
from vision_core.models.backbones import SMALL, fetch_weights
from vision_core.runs.records import ACTIVE
from vision_core.training.pretrained import CHOICES

POLL_SECONDS = 3
MOST_ROWS = 300
WEIGHTS = {"Quick and Fine-tune": SMALL, "Best": CHOICES["best"][0]}


def invite(invitation: Invitation) -> None:
    links, place = invitation.links, st.container()
    link = links[0]
    if len(links) > 1:
        link = st.selectbox("This computer is on several networks. Use the class’s:", links, width=380)
    if urlsplit(link).hostname == LOOPBACK:
        with place:
            text.notice(
                "Only this computer can open this link.",
                "For a class, join a Wi-Fi network or a hotspot, even one with no internet. Then share again.",
            )
    place.html(
        f'<div class="vl-invitation"><img src="{invitation.code(link).png_data_uri(scale=12, border=3)}" '
        'alt="A QR code that opens Vision Lab without the passcode">'
        f"<div><p>Scan the code, or go to</p><b>{link}</b>"
        f'<p>and type the passcode</p><b class="vl-passcode">{invitation.door.spoken_passcode}</b></div></div>'
    )


@st.fragment(run_every=POLL_SECONDS)
def everyones_runs(joined: set[str]) -> None:
    listings = [listing for listing in visitor.runs() if listing.record and listing.record.owner]
    tally = counted(len(joined), "visitor"), counted(sum(listing.status in ACTIVE for listing in listings), "run")
    text.say("<b>{}</b> so far, with <b>{}</b> in the queue.", *tally)
    rows = [
        {
            "Who": record.owner,
            "Dataset": record.dataset.removesuffix(f" · {record.owner}"),
            "Status": record.status,
            "Validation accuracy": record.outcome and record.outcome.validation_accuracy,
            "Started": f"{record.created.astimezone():%d %b %H:%M}",
        }
        for listing in listings[:MOST_ROWS]
        if (record := listing.record)
    ]
    if rows:
        accuracy = st.column_config.NumberColumn(format="percent", step=0.001, help=text.GLOSSARY["validation"])
        st.dataframe(rows, column_config={"Validation accuracy": accuracy}, placeholder="–", alt="Visitors’ runs")
        runs = {listing.run.id: selection.describe(listing) for listing in listings[:MOST_ROWS]}
        with st.container(horizontal=True, vertical_alignment="bottom"):
            run = st.selectbox("Open a run", runs, None, format_func=runs.__getitem__, key="open-run", width=560)
            if st.button("Open", disabled=run is None):
                selection.select(run=run)
                go_to("results")


def share_datasets() -> None:
    records = {name: access.access_to(dataset_folder(name)) for name in dataset_names()}
    own = [name for name, record in records.items() if record.owner == access.HOST and _has_own_pictures(name)]
    st.write("Visitors see the built-in datasets and their own. Yours stay private unless you choose them here.")

    def apply() -> None:
        for name in own:
            if (shared := name in st.session_state["shared"]) != records[name].shared:
                access.share(dataset_folder(name), shared)

    st.session_state["shared"] = [name for name in own if records[name].shared]
    hint = "Visitors can look at these, train on them and download them, but not change them."
    st.multiselect("Share with the class", own, key="shared", on_change=apply, help=hint, placeholder="None of mine")


def _has_own_pictures(name: str) -> bool:
    return not built_in(name) or open_dataset(name).version > 1


def offer_weights() -> None:
    st.write("Visitors cannot start downloads. Photos need a pretrained network to learn well.")
    for ways, backbone in WEIGHTS.items():
        if backbone.weights_path.exists():
            st.markdown(f":material/check_circle: {ways}: ready.")
        elif st.button(f"Download for {ways}, {backbone.megabytes} MB", icon=":material/download:"):
            with text.explained(), text.working() as report:
                fetch_weights(backbone, report)
                st.rerun()


access.require_host("see this page")
assert gate.door
st.title("Join the class", anchor=False)
invite(Invitation(gate.door))
with st.card("Everyone’s runs"):
    everyones_runs(gate.door.visitors)
grid = st.grid(2, min_column_width=360)
with grid.card("Your datasets"):
    share_datasets()
with grid.card("Pretrained networks"):
    offer_weights()
