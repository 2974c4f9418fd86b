"""Learning to add: the textbook's network of 31 parameters, and every number of every step."""

from itertools import pairwise
from typing import Annotated, Literal

from pydantic import Field

from vision_core.lessons.records import SEEDS, Result, Seed
from vision_core.workspace import Frozen

EXAMPLES = ((1, 2), (3, 4), (4, 2))
SUMS = tuple(map(sum, EXAMPLES))
STEPS = 300
# The two numbers that go in, then the units of each layer.
UNITS = (("x1", "x2"), ("A1", "A2", "A3", "A4"), ("B1", "B2", "B3"), ("answer",))
# In PyTorch's order: where each comes from, which is None for a bias, and the unit that it feeds.
PARAMETERS = tuple(
    parameter
    for sources, units in pairwise(UNITS)
    for parameter in (*((source, unit) for unit in units for source in sources), *((None, unit) for unit in units))
)
LARGEST_ASKED = 20
# One answer for all three examples cannot get under 2.89.
LEARNED_BELOW = 0.5


class AddingSettings(Frozen):
    lesson: Literal["adding"] = "adding"
    seed: Seed = 18
    rate: Annotated[float, Field(ge=0.001, le=1)] = 0.01


class Step(Frozen):
    """One step of training. Lists of 31 follow `PARAMETERS`."""

    weights: tuple[float, ...]
    values: tuple[dict[str, float], ...]  # of every unit, for each example
    loss: float
    old_gradients: tuple[float, ...]  # left by the step before
    gradients: tuple[float, ...]
    new_weights: tuple[float, ...]

    @property
    def answers(self) -> list[float]:
        return [values["answer"] for values in self.values]

    @property
    def changes(self) -> list[float]:
        return [new - old for old, new in zip(self.weights, self.new_weights, strict=True)]


class Adding(Result):
    settings: AddingSettings
    losses: tuple[float, ...] = ()
    latest: Step | None = None
    last_losses: tuple[float, ...] = ()  # of each seed in turn
    steps: tuple[Step, ...] = ()  # they are many numbers, so they come only at the end
    answers: tuple[tuple[float, ...], ...] = ()  # of the trained network, for [x1][x2]

    def notes(self) -> list[str]:
        first, last = self.steps[0], self.steps[-1]
        journey = f"Its loss went from {first.loss:.3g} to {last.loss:.3g} in {len(self.steps)} steps."
        said = ", ".join(f"{a} + {b} = {answer:.2f}" for (a, b), answer in zip(EXAMPLES, last.answers, strict=True))
        failed = sum(loss >= LEARNED_BELOW for loss in self.last_losses)
        if 0 < failed < SEEDS:
            luck = (
                f"The start matters. With the same examples and settings, <b>{failed} of {SEEDS}</b> seeds did not "
                "learn. A seed only chooses the random numbers that the weights start from."
            )
        else:
            luck = f"At this learning rate {'none of the' if failed else 'all'} {SEEDS} seeds learned."
        if last.loss < LEARNED_BELOW:
            how = (
                f"Nobody told it the rule. Training nudged its {len(first.weights)} parameters, again and again, "
                "towards smaller errors on three examples."
            )
            return [f"<b>It learned its three sums.</b> {journey}", f"It says {said}. {how}", luck]
        if max(last.answers) - min(last.answers) > 0.01:
            return [f"<b>It has not learned its three sums.</b> {journey}", f"It says {said}.", luck]
        return [
            f"<b>It got stuck.</b> {journey}",
            f"It says {last.answers[0]:.2f} to all three sums. {_why(last)}",
            luck,
        ]


def _why(step: Step) -> str:
    def blind(units: tuple[str, ...]) -> bool:
        return all(len({values[unit] for values in step.values}) == 1 for unit in units)

    if not any(values[unit] for values in step.values for unit in UNITS[2]):
        return (
            "B1, B2 and B3 all give 0 for every example. A ReLU at 0 passes no gradient back, so only the "
            "answer’s bias can still learn."
        )
    if blind(UNITS[1]):
        return (
            "Each A unit sits at 0 or at its ceiling of 6, whatever goes in. There it passes no gradient back, and "
            "the rest of the network cannot tell the examples apart."
        )
    return "Whatever tells the examples apart fades out on its way through the layers."
