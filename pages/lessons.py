"""What is a neural network, and how does training go wrong?"""

import streamlit as st

from pages.widgets import text
from pages.widgets.lessons import adding, convolution, giveaway, memorising, rates, sine
from pages.widgets.lessons.stage import Lesson, present

LESSONS: dict[str, Lesson] = {
    "adding": adding.LESSON,
    "sine": sine.LESSON,
    "rates": rates.LESSON,
    "convolution": convolution.LESSON,
    "memorising": memorising.LESSON,
    "giveaway": giveaway.LESSON,
}


def pick() -> None:
    st.query_params["lesson"] = st.session_state["lesson-picker"]


# The URL wins. Streamlit empties it on a change of page, and then the session fills it again.
name = st.query_params.get("lesson", st.session_state.get("lesson", ""))
if name not in LESSONS:
    name = next(iter(LESSONS))
st.session_state["lesson"] = st.session_state["lesson-picker"] = name
if st.query_params.get("lesson") != name:
    pick()

labels = {key: f"{number}\\. {lesson.name}" for number, (key, lesson) in enumerate(LESSONS.items(), 1)}
st.pills(
    "Lesson",
    labels,
    format_func=labels.__getitem__,
    required=True,
    key="lesson-picker",
    on_change=pick,
    label_visibility="collapsed",
    wrap=True,
)
st.title(LESSONS[name].question, anchor=False)
text.say(LESSONS[name].introduction)
present(LESSONS[name])
