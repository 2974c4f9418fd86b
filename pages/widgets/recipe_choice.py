"""The Train page's choice of how to learn, with what each way costs."""

import streamlit as st

from pages.widgets import text, visitor
from pages.widgets.server import worker
from pages.widgets.settings import keep_in_url
from vision_core.classroom.allowance import TIME_CAP
from vision_core.data.dataset import Dataset
from vision_core.data.names import counted
from vision_core.training.estimates import estimate_seconds
from vision_core.training.planner import resolve
from vision_core.training.pretrained import CHOICES
from vision_core.training.recipe import DEFAULT_SECONDS, MAX_EPOCHS, OPTIMIZERS, Recipe, RecipeName
from vision_core.training.textbook import TEXTBOOK

WAYS = {"quick": "Quick", "best": "Best", "finetune": "Fine-tune", "scratch": "From scratch", "textbook": "Textbook"}
EXPLANATIONS: dict[RecipeName, str] = {
    "quick": "Starts from a network that has already seen millions of photos, so a few of yours are enough.",
    "best": "Starts from a larger pretrained network, which looks more closely. Slower, and usually more accurate.",
    "finetune": "Lets the pretrained network itself adapt. It can pay with thousands of unusual pictures.",
    "scratch": "A new network, sized to fit the time. More time buys a larger one, and more practice.",
}
BUDGETS = (3.0, 5.0, 10.0, 20.0, 30.0, 60.0, 120.0, 300.0, 600.0)


def budgets() -> list[float]:
    return [seconds for seconds in BUDGETS if visitor.is_host() or seconds <= TIME_CAP]


def way_for(name: RecipeName, dataset: Dataset) -> RecipeName:
    """A visitor cannot download a pretrained network, and must not meet a form that cannot start."""
    way = resolve(name, dataset)
    return "scratch" if name == "auto" and not visitor.is_host() and _needs_download(way) else way


def fill_way(name: RecipeName, dataset: Dataset) -> None:
    key = _way_key(dataset)
    st.session_state.update({key: "textbook", "textbook": name} if name in TEXTBOOK else {key: name})
    st.session_state["recipe-key"] = key


def fill_time(name: RecipeName, seconds: float | None) -> None:
    """A run from the command line can have any time, and with any recipe."""
    st.session_state["seconds"] = seconds or DEFAULT_SECONDS
    st.session_state["given-time"] = {name: seconds} if seconds else {}


def choose_recipe(dataset: Dataset) -> tuple[RecipeName, float | None]:
    """The recipe, and its time budget if it has one. Both are in the URL, for a refresh to find."""
    usual, linked, key = way_for("auto", dataset), st.query_params.get("recipe", ""), _way_key(dataset)
    # Other pictures suggest another way to learn, but must not take away a network that is being built.
    building = st.session_state.get("building", "layers" in st.query_params)
    if building and st.session_state.get("recipe-key", key) != key and "layers" in st.query_params:
        st.session_state[key] = "textbook" if linked in TEXTBOOK else "scratch"
    st.session_state.setdefault(key, usual)
    way = st.segmented_control(
        "How it learns",
        list(dict.fromkeys([usual, *WAYS])),
        required=True,
        format_func=WAYS.__getitem__,
        key=key,
        persist_state="session",
    )
    name = _choose_textbook(building) if way == "textbook" else next(name for name in EXPLANATIONS if name == way)
    st.session_state["recipe-key"] = key
    if name != usual or linked or building:
        st.query_params["recipe"] = name
    if name == "scratch" and building:
        st.write("Your own layers, trained for the time that you choose.")
    elif name in EXPLANATIONS:
        st.write(EXPLANATIONS[name])
    if visitor.is_host() and _needs_download(name):
        megabytes = CHOICES[name][0].megabytes
        st.caption(f"The first time, {megabytes} MB are downloaded from Hugging Face. Your pictures stay here.")
    elif name == usual != resolve("auto", dataset):
        st.caption("Photos do much better with Quick, which the host can download on the Class page.")
    seconds = _choose_time(name)
    keep_in_url(seconds=None if (name, seconds) == ("scratch", DEFAULT_SECONDS) else seconds)
    return name, seconds


def show_estimate(recipe: Recipe, dataset: Dataset) -> None:
    if worker.hardware and not recipe.seconds:
        seconds = max(1, estimate_seconds(recipe, dataset, worker.hardware))
        # Two digits would claim more than an estimate knows.
        rounded = float(f"{seconds:.1g}") if seconds < 55 else 60 * float(f"{seconds / 60:.1g}")
        st.markdown(f"It will take **about {text.duration(rounded)}**.")


def _needs_download(name: RecipeName) -> bool:
    return name in CHOICES and not CHOICES[name][0].weights_path.exists()


def _way_key(dataset: Dataset) -> str:
    return f"recipe-after-{resolve('auto', dataset)}"


def _choose_time(name: RecipeName) -> float | None:
    if (epochs := st.session_state.get("epochs")) is not None:
        if 1 <= epochs <= MAX_EPOCHS:
            st.caption(f"It will train for {counted(epochs, 'epoch')}, as set under Advanced.")
        return None
    given = st.session_state.get("given-time", {})
    if given and name not in given and set(given) != {"scratch"}:
        # Choosing another recipe is the way back to one that has no time of its own.
        fill_time(name, None)
        given = {}
    if name != "scratch" and name not in given:
        return None
    st.session_state.setdefault("seconds", DEFAULT_SECONDS)
    return st.select_slider(
        "Training time",
        sorted({*budgets(), *given.values()}),
        format_func=lambda seconds: f"{seconds:g} s" if seconds % 1 else text.duration(seconds),
        key="seconds",
        persist_state="session",
    )


def _choose_textbook(building: bool) -> RecipeName:
    name = st.selectbox("A model from the classic PyTorch tutorials", TEXTBOOK, key="textbook", persist_state="session")
    book = TEXTBOOK[name]
    st.write(f"Your own layers, starting from those of {name}." if building else book.about)
    extras = [f"momentum {book.momentum:g}"] * bool(book.momentum)
    extras += [f"weight decay {book.weight_decay:g}"] * bool(book.weight_decay)
    settings = [f"{OPTIMIZERS[book.optimizer]} at {book.learning_rate:g}", *extras, f"batches of {book.batch_size}"]
    st.caption(f"The recipe uses {', '.join(settings)}, {counted(book.epochs, 'epoch')}.")
    return name
