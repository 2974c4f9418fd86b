"""What does it say about this picture?"""

import random

import streamlit as st

from pages.widgets import text
from pages.widgets.chart import chart
from pages.widgets.gallery import Caption, gallery
from pages.widgets.models import classifier_of
from pages.widgets.run_controls import pick_scored_run
from vision_core.figures.classes import class_probabilities

run, _ = pick_scored_run("Try it")
dataset = run.dataset()
test = dataset.indices("test")
key = f"picture-of-{dataset.name}"


def pick_at_random() -> None:
    st.session_state[key] = random.randint(1, len(test))


grid = st.grid(2, min_column_width=320)
with grid.card("A picture it has never seen"):
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.number_input("Test picture", 1, len(test), key=key, persist_state="session", width=170)
        st.button("Pick at random", type="primary", icon=":material/casino:", on_click=pick_at_random)
    index = test[number - 1 : number]
    picture, label = dataset.pictures(index), dataset.classes[dataset.labels[index[0]]]
    gallery(picture, [Caption(label)], key="picture", size=150, fill=True)

with grid.card("What the model says"):
    classifier = classifier_of(run)
    probabilities = classifier.probabilities(picture)[0]
    guess = classifier.classes[probabilities.argmax()]
    verdict = "That is right." if guess == label else "That is wrong: it is <b>{}</b>."
    text.say("It says <b>{}</b>. " + verdict, guess, label, look="lead")
    figure = class_probabilities(classifier.classes, probabilities.tolist())
    chart(figure, key="probabilities", alt="How likely the model finds each class")
