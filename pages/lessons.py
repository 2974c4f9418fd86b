"""What is a neural network, and how does training go wrong?"""

import streamlit as st

from pages.widgets import text
from pages.widgets.lessons import adding, convolution, giveaway, memorising, rates, sine
from pages.widgets.lessons.stage import REMEMBERED, present

LESSONS = {
    lesson.name: lesson
    for lesson in (adding.LESSON, sine.LESSON, rates.LESSON, convolution.LESSON, memorising.LESSON, giveaway.LESSON)
}

name = st.pills(
    "Lesson",
    LESSONS,
    default=adding.LESSON.name,
    required=True,
    key="lesson",
    label_visibility="collapsed",
    wrap=True,
    **REMEMBERED,
)
lesson = LESSONS[name]
st.title(lesson.question, anchor=False)
text.say(lesson.introduction)
present(lesson)
