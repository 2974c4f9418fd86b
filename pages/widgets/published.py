"""The tutorial's own figure beside the user's."""

import streamlit as st

from pages.widgets import text
from vision_core.analysis.published import published
from vision_core.analysis.scores import Scores
from vision_core.data.dataset import Dataset
from vision_core.runs.records import RunRecord


def beside_the_tutorial(record: RunRecord, dataset: Dataset, scores: Scores) -> None:
    assert record.plan
    if record.plan.loaded_from:
        text.notice(
            f"This model began with the weights in {record.plan.loaded_from}.",
            " ".join(
                [*record.plan.load_notes, "If they were trained on any of these test pictures, the score flatters it."]
            ),
        )
    if not (found := published(record.recipe, record.plan, dataset)):
        return
    differences = (*found.differences, *["an early stop"] * (record.status != "finished"))
    caption = f"Unlike the tutorial, this run had {' and '.join(differences)}." if differences else None
    with st.card("Beside the tutorial", caption=caption):
        sentence = "The tutorial reports <b>{}</b> for {} on {}. Yours scored <b>{}</b>."
        text.say(
            sentence, found.figure.words, record.recipe.recipe, found.dataset, f"{scores.accuracy:.2%}", look="lead"
        )
        if found.figure.per_class:
            rows = {"Published": found.figure.per_class, "Yours": [score.accuracy for score in scores.per_class]}
            st.dataframe(
                [
                    {"Accuracy": whose}
                    | {name: f"{share:.0%}" for name, share in zip(scores.classes, row, strict=True)}
                    for whose, row in rows.items()
                ],
                alt="The published accuracy of each class, and yours",
            )
