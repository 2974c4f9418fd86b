"""Sine to cosine: the textbook's recurrent network."""

import math
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from vision_core.lessons.records import Result, Seed
from vision_core.workspace import Frozen

STEPS = 300
POINTS = 10
WINDOW = 6  # steps that are shown, and judged, together
CLOSE_BELOW = 0.01
ROUGH_BELOW = 0.3
RELAPSE = 3  # times `CLOSE_BELOW`


def angles(step: int) -> NDArray[np.float64]:
    """The points of a step, counted from 0."""
    return np.linspace(step * math.pi, (step + 1) * math.pi, POINTS)


# Each value of the sine comes with a cosine and its opposite, so without memory no answer is better than 0.
LOSS_OF_ZERO = float(np.mean(np.cos(angles(0)) ** 2))


class SineSettings(Frozen):
    lesson: Literal["sine"] = "sine"
    units: Annotated[int, Field(ge=1, le=128)] = 32
    rate: Annotated[float, Field(ge=0.0001, le=1)] = 0.02
    memory: bool = True
    seed: Seed = 14  # at the textbook's rate, most seeds lose the curve again for a while


class Sine(Result):
    settings: SineSettings
    parameters: int = 0
    predictions: tuple[tuple[float, ...], ...] = ()  # each made before the step learned from it
    losses: tuple[float, ...] = ()

    def notes(self) -> list[str]:
        losses = np.convolve(self.losses, np.ones(WINDOW) / WINDOW, "valid")
        journey = (
            f"Its loss went from {self.losses[0]:.2g} at the first step to {losses[-1]:.2g} over the last {WINDOW}."
        )
        puzzle = "The same sine comes once on the way up and once on the way down, with opposite cosines."
        size = f"It has {self.parameters:,} parameters, and uses the same ones at every point of the wave."
        if not self.settings.memory:
            limit = f"From one point alone no answer is better than 0, which has a loss of {LOSS_OF_ZERO:.2f}."
            return [f"<b>Without memory it cannot find the curve.</b> {journey}", f"{puzzle} {limit}", size]
        if losses[-1] < CLOSE_BELOW:
            headline = "The prediction closed in on the cosine."
        elif losses.min() < CLOSE_BELOW:
            headline = "It found the curve, then slipped."
        else:
            headline = (
                "It follows the curve only roughly." if losses[-1] < ROUGH_BELOW else "It did not find the curve."
            )
        notes = [f"<b>{headline}</b> {journey}"]
        if losses.min() < CLOSE_BELOW:
            close = int(np.argmax(losses < CLOSE_BELOW))
            notes.append(f"By step {close + WINDOW} the loss, averaged over {WINDOW} steps, was under {CLOSE_BELOW}.")
            if (worst := losses[close:].max()) > RELAPSE * CLOSE_BELOW:
                notes[-1] += f" Later it jumped back to {worst:.2g}: training does not always go downhill."
        floor = f"Without memory the loss cannot stay under {LOSS_OF_ZERO:.2f}"
        if losses[-1] < ROUGH_BELOW:
            return [*notes, f"{puzzle} {floor}, so it is using what it remembers of the points before.", size]
        return [*notes, f"Always answering 0 has a loss of {LOSS_OF_ZERO:.2f}. Try another learning rate.", size]
