"""What does it say about my drawing, photo or folder? Can I take it with me?"""

import streamlit as st

from pages.widgets import text
from pages.widgets.chart import chart, preload_charts
from pages.widgets.exporter import export_card
from pages.widgets.gallery import Caption, gallery
from pages.widgets.many_pictures import many_pictures_card
from pages.widgets.models import predictor_of
from pages.widgets.picture_choice import choose_picture
from pages.widgets.run_controls import pick_scored_run
from pages.widgets.stale import refresh_if_deleted
from vision_core import Answer, Run
from vision_core.data.dataset import Dataset, Indices, Pixels
from vision_core.data.names import how_sure
from vision_core.figures.classes import class_probabilities

CALIBRATED = "Calibrated on the validation pictures: of its answers at 80%, about 80 in 100 should be right."
SIMILAR = "Nearest in the model's own features, among a sample of the training pictures."


def verdict(answer: Answer, truth: str | None) -> None:
    if answer.unfamiliar:
        text.say("<b>Unfamiliar.</b> This is unlike the pictures it learned from.", look="lead")
        sentence = "Made to choose, it says <b>{}</b>" + (". It is <b>{}</b>." if truth else ", but do not trust that.")
        text.say(sentence, answer.label, truth)
    else:
        ending = {None: "", answer.label: " That is right."}.get(truth, " That is wrong: it is <b>{}</b>.")
        text.say("It says <b>{}</b>." + ending, answer.label, truth, look="lead")
        text.say("It is {} sure.", how_sure(answer.confidence))


def evidence(seen: Pixels, similar: Indices, dataset: Dataset) -> None:
    with st.container(horizontal=True, wrap=False):
        with st.card("As the model sees it", width=200, height="stretch"):
            gallery(seen, [Caption(f"{seen.shape[2]} × {seen.shape[1]} pixels")], key="picture", size=100, fill=True)
        with st.card("Most similar training pictures", help=SIMILAR, height="stretch"):
            captions = [Caption(dataset.classes[label]) for label in dataset.labels[similar]]
            gallery(dataset.pictures(similar), captions, key="similar", size=78, fill=True)


@st.fragment
def one_picture(run: Run) -> None:
    refresh_if_deleted(run)
    predictor, dataset = predictor_of(run), run.dataset()
    preprocessing = predictor.classifier.blueprint.preprocessing
    grid, below = st.grid(2, min_column_width=340), st.container()
    with grid.card("Show it a picture"):
        question = choose_picture(dataset, preprocessing)
    with grid.card("What the model says", help=CALIBRATED, key="answer"), text.explained():
        if (picture := question.picture) is None:
            text.say("{}", question.prompt, look="lead")
            return
        picture = predictor.classifier.read(picture) if isinstance(picture, bytes) else picture
        answer, similar = predictor.answer(picture)
        with st.container(gap="xxsmall"):
            verdict(answer, question.label)
        figure = class_probabilities(answer.classes, answer.probabilities.tolist())
        chart(figure, key="probabilities", alt="How likely the model finds each class")
        with below:
            evidence(preprocessing.resize(picture), similar, dataset)


run, _ = pick_scored_run("Try it")
one_picture(run)
many_pictures_card(run)
export_card(run)
preload_charts()
