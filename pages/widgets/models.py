"""Loaded models and scores, kept for the session so that changing page or run does not load them again."""

import threading
from collections.abc import MutableMapping
from typing import TYPE_CHECKING, Any

import streamlit as st

from pages.widgets import visitor
from vision_core import Run
from vision_core.analysis.scores import Scores

if TYPE_CHECKING:
    from vision_core.models.classifier import Classifier
    from vision_core.runs.predicting import Predictor

MOST_MODELS = 4
MOST_VISITORS_MODELS = 6
WHITE_DOT = b"P5 1 1 255 \xff"  # a PGM file

_shelves: dict[str, dict[str, Any]] = {}
_shelving = threading.Lock()


def shelf() -> MutableMapping[Any, Any]:
    """Where this person's models are kept. Only the latest few visitors keep one, or a class would fill the memory."""
    if visitor.is_host():
        return st.session_state
    with _shelving:
        own = _shelves[visitor.me()] = _shelves.pop(visitor.me(), {})
        if len(_shelves) > MOST_VISITORS_MODELS:
            del _shelves[next(iter(_shelves))]
        return own


def scores_of(run: Run) -> Scores:
    key = (run.id, run.outcome())
    if (kept := st.session_state.get("scores")) is None or kept[0] != key:
        kept = st.session_state["scores"] = key, run.scores()
    scores: Scores = kept[1]
    return scores


def classifier_of(run: Run) -> "Classifier":
    models: dict[tuple[str, int], Classifier] = shelf().setdefault("models", {})
    # Training further changes the step, and with it the model.
    key = (run.id, run.outcome().step)
    if (classifier := models.pop(key, None)) is None:
        with st.spinner("Loading the model"):
            classifier = run.classifier()
    models[key] = classifier  # most recently used last
    if len(models) > (MOST_MODELS if visitor.is_host() else 1):
        models.pop(next(iter(models)), None)
    return classifier


def predictor_of(run: Run) -> "Predictor":
    """The model, with what is familiar to it. That is kept for as long as the model is."""
    classifier, own = classifier_of(run), shelf()
    loaded = list(own.get("models", {}).values())
    kept: dict[Classifier, Predictor] = own.get("predictors", {})
    kept = own["predictors"] = {model: kept[model] for model in kept if model in loaded}
    if classifier not in kept:
        from vision_core.runs import predicting

        with st.spinner("Looking back at the training pictures"):
            predictor = predicting.Predictor.of(run, classifier)
            predictor.answers(classifier.read(WHITE_DOT))  # what a first answer loads is loaded now
            kept[classifier] = predictor
    return kept[classifier]
