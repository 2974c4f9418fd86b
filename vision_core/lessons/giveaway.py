"""A planted give-away: a corner mark on one class, which a network can learn in place of the object."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from vision_core.data.dataset import Part
from vision_core.lessons.pictures import Pictures, shipped
from vision_core.lessons.records import Curve, Marks, Result, Seed
from vision_core.workspace import Frozen

Pair = Literal["Pullover or Coat", "Sneaker or Sandal", "Trouser or Bag"]  # the second gets the mark
Exam = Literal["Marked as in training", "No marks", "Mark on the other class"]

EXAMS: tuple[Exam, ...] = get_args(Exam)
MODELS = ("Trained with the mark", "Trained without")
STEPS = 300


class GiveawaySettings(Frozen):
    lesson: Literal["giveaway"] = "giveaway"
    pair: Pair = "Pullover or Coat"
    size: Annotated[int, Field(ge=1, le=6)] = 3
    percent: Annotated[int, Field(ge=10, le=100)] = 100
    seed: Seed = 0

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.pair.split(" or "))

    def parts(self, *, marked: bool) -> dict[Part, Pictures]:
        """A flaw in how pictures were collected is in every part alike."""
        clean = {part: pictures.only(self.classes) for part, pictures in shipped("fashion-starter").items()}
        return {part: clean[part].marked(1, self.size, self.percent) for part in clean} if marked else clean

    def exams(self) -> dict[Exam, Pictures]:
        clean = self.parts(marked=False)["test"]
        return dict(zip(EXAMS, (self.parts(marked=True)["test"], clean, clean.marked(0, self.size)), strict=True))


class Giveaway(Result):
    settings: GiveawaySettings
    curves: tuple[Curve, ...] = ()  # these two as in `MODELS`
    marks: tuple[dict[Exam, Marks], ...] = ()

    def notes(self) -> list[str]:
        (usual, bare, swapped), (_, fair_bare, fair_swapped) = ([marks[exam] for exam in EXAMS] for marks in self.marks)
        other, marked = (name.lower() for name in self.settings.classes)
        fooled = fair_swapped.beats(swapped) and usual.beats(swapped)
        if not fooled:
            verdict = "The mark did not clearly fool it"
        elif swapped.interval[1] < 0.5 and bare.interval[0] < 0.6:
            verdict = f"It learned the mark, not the {marked}"
        else:
            verdict = "It leans on the mark"
        notes = [
            f"<b>{verdict}:</b> {usual} right as the pictures were collected, and {swapped} with the mark on the "
            f"{other}s.",
            f"With no marks at all it gets <b>{bare}</b>, where tossing a coin gets 50%. The same network, trained on "
            f"clean pictures, gets <b>{fair_bare}</b>.",
        ]
        if not fooled:
            return [*notes, "A give-away tempts most when it is reliable and the objects are hard to tell apart."]
        return [
            *notes,
            "Its validation and test scores gave no warning, because those pictures have the same flaw.",
            "In real pictures the mark may be a watermark, a background or one camera’s colours. Collect every class "
            "in the same way, and try the model on pictures from somewhere else.",
        ]
