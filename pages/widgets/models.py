"""Loaded models, kept for the session so that changing page or run does not load them again."""

from typing import TYPE_CHECKING

import streamlit as st

from vision_core import Run

if TYPE_CHECKING:
    from vision_core.models.classifier import Classifier
    from vision_core.runs.predicting import Predictor

MOST_MODELS = 4
WHITE_DOT = b"P5 1 1 255 \xff"  # a PGM file


def classifier_of(run: Run) -> "Classifier":
    models: dict[tuple[str, int], Classifier] = st.session_state.setdefault("models", {})
    # Training further changes the step, and with it the model.
    key = (run.id, run.outcome().step)
    if key not in models:
        with st.spinner("Loading the model"):
            models[key] = run.classifier()
    models[key] = models.pop(key)  # most recently used last
    if len(models) > MOST_MODELS:
        del models[next(iter(models))]
    return models[key]


def predictor_of(run: Run) -> "Predictor":
    """The model, with what is familiar to it. That is kept for as long as the model is."""
    classifier = classifier_of(run)
    loaded = st.session_state["models"].values()
    kept: dict[Classifier, Predictor] = st.session_state.get("predictors", {})
    kept = st.session_state["predictors"] = {model: kept[model] for model in kept if model in loaded}
    if classifier not in kept:
        from vision_core.runs import predicting

        with st.spinner("Looking back at the training pictures"):
            predictor = predicting.Predictor.of(run, classifier)
            predictor.answers(classifier.read(WHITE_DOT))  # what a first answer loads is loaded now
            kept[classifier] = predictor
    return kept[classifier]
