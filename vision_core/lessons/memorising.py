"""Memorising: few pictures, long training."""

from typing import Annotated, Literal

from pydantic import Field

from vision_core.data.dataset import Part
from vision_core.lessons.pictures import Pictures, shipped
from vision_core.lessons.records import Curve, Marks, Result, Seed
from vision_core.training.events import best_check
from vision_core.workspace import Frozen

MEMORISED_FROM = 0.98
CLEAR_RISE = 1.1


class MemorisingSettings(Frozen):
    lesson: Literal["memorising"] = "memorising"
    pictures: Annotated[int, Field(ge=10, le=9000, multiple_of=10)] = 100
    steps: Annotated[int, Field(ge=20, le=3000, multiple_of=20)] = 600
    random_labels: bool = False
    seed: Seed = 0

    def parts(self) -> dict[Part, Pictures]:
        parts = shipped("fashion-starter")
        few = parts["train"][: self.pictures]
        return {**parts, "train": few.labelled_at_random(self.seed) if self.random_labels else few}


class Memorising(Result):
    settings: MemorisingSettings
    curve: Curve = Curve()
    marks: dict[Part, Marks] = Field(default_factory=dict)  # of the network as training left it

    def notes(self) -> list[str]:
        train, test = self.marks["train"], self.marks["test"]
        if not train.beats(test):
            verdict = "No clear sign of memorising"
        else:
            verdict = "It memorised" if train.accuracy >= MEMORISED_FROM else "It does better on what it has seen"
        notes = [f"<b>{verdict}:</b> {train} right on its {train.count:,} training pictures, and {test} on new ones."]
        if self.settings.random_labels:
            notes.append(
                "The training labels were dealt out at random, so there was no rule to find. Guessing scores 10%, "
                "and whatever it scores above that on the training pictures is memory."
            )
        best, last = best_check(self.curve.checks), self.curve.checks[-1]
        if last.validation_loss > CLEAR_RISE * best.validation_loss:
            notes.append(
                f"Once training had begun, the validation loss was lowest at epoch {best.epoch:.3g} "
                f"({best.validation_loss:.2f}). It ended at {last.validation_loss:.2f}: more training made its "
                "answers on new pictures worse by that measure. This is called <b>overfitting</b>."
            )
        else:
            notes.append(
                f"The validation loss ended at {last.validation_loss:.2f}, at or near its lowest in training. "
                "Fewer pictures or more steps may make it turn upwards."
            )
        notes.append(
            "<b>Why the test part is kept apart:</b> a training score can be had by memory alone, and a validation "
            "score flatters a little once it has been used to choose when to stop. The "
            f"{test.count:,} test pictures were looked at once, at the end, so {test} is the score to report "
            f"(likely range {test.likely}; guessing scores 10%)."
        )
        return notes
