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
question, answer = grid.card("A picture it has never seen"), grid.card("What the model says")
with question:
    upload = st.file_uploader("One of your own", key="own-picture")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        busy = upload is not None
        number = st.number_input(
            "Or a test picture", 1, len(test), key=key, persist_state="session", width=170, disabled=busy
        )
        st.button("Pick at random", icon=":material/casino:", on_click=pick_at_random, disabled=busy)

with answer:
    classifier = classifier_of(run)
    if upload:
        picture, label = classifier.read(upload.getvalue()), None
    else:
        index = test[number - 1 : number]
        picture, label = dataset.pictures(index), dataset.classes[dataset.labels[index[0]]]
    probabilities = classifier.probabilities(picture)[0]
    guess = classifier.classes[probabilities.argmax()]
    verdict = {None: "It can only name classes that it was taught.", guess: "That is right."}
    text.say("It says <b>{}</b>. " + verdict.get(label, "That is wrong: it is <b>{}</b>."), guess, label, look="lead")
    figure = class_probabilities(classifier.classes, probabilities.tolist())
    chart(figure, key="probabilities", alt="How likely the model finds each class")

with question:
    seen = classifier.blueprint.preprocessing.resize(picture)
    gallery(seen, [Caption("As the model sees it")], key="picture", size=130, fill=True)
