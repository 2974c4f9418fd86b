"""One step of learning to add, in its five parts: as a drawing, as a table and in words."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from vision_core.figures.style import BLUE, GREY, ORANGE, Figure, figure
from vision_core.lessons.adding import EXAMPLES, PARAMETERS, SUMS, UNITS, Step

Phase = Literal["Forward pass", "Loss", "Clear gradients", "Backward pass", "Update"]
PHASES: tuple[Phase, ...] = get_args(Phase)

NAMES = tuple(f"{source} → {unit}" if source else f"bias of {unit}" for source, unit in PARAMETERS)
PLACES = {
    unit: (layer, (len(units) - 1) / 2 - row) for layer, units in enumerate(UNITS) for row, unit in enumerate(units)
}
HEADINGS = ("Input", "Layer A", "Layer B", "Answer")


@dataclass(frozen=True)
class Explanation:
    code: str
    words: tuple[str, ...]
    table: dict[str, list[str]]
    lines: str  # what the drawing's lines stand for
    strengths: list[float]


def explain(step: Step, phase: Phase, example: int) -> Explanation:
    sums = [f"{a} + {b}" for a, b in EXAMPLES]
    # The parameter that the loss depends on most is the one to follow.
    steepest = int(np.argmax(np.abs(step.gradients)))
    name, gradient = NAMES[steepest], step.gradients[steepest]
    match phase:
        case "Forward pass":
            values, weights = step.values[example], dict(zip(PARAMETERS, step.weights, strict=True))
            terms = [f"{_signed(values[unit])} × {_signed(weights[unit, 'answer'])}" for unit in UNITS[2]]
            words: tuple[str, ...] = (
                "Each unit multiplies what comes in by its weights, and adds a bias. Units A and B then turn a "
                "negative result into 0, and A also stops at 6.",
                f"For {sums[example]}, the answer is {' + '.join(terms)} + {_signed(weights[None, 'answer'])} = "
                f"<b>{values['answer']:.3f}</b>.",
            )
            table = {"Example": sums, "Its answer": _column(step.answers), "True sum": list(map(str, SUMS))}
            return Explanation("answers = network(examples)", words, table, "weights", list(step.weights))
        case "Loss":
            errors = [answer - true for answer, true in zip(step.answers, SUMS, strict=True)]
            squares = _column([error**2 for error in errors])
            words = (
                "The loss is one number for how wrong the answers are: the mean of the squared errors.",
                f"({' + '.join(squares)}) ÷ {len(squares)} = <b>{step.loss:.4f}</b>.",
            )
            table = {"Example": sums, "Its answer": _column(step.answers), "Error": _column(errors), "Squared": squares}
            return Explanation("loss = mse_loss(answers, sums)", words, table, "weights", list(step.weights))
        case "Clear gradients":
            left = np.count_nonzero(step.old_gradients)
            words = (
                "PyTorch adds new gradients to any that are there, so the old ones have to go first.",
                f"The step before left <b>{left}</b> that were not 0."
                if left
                else "This time there are none to clear.",
            )
            cleared = [0.0] * len(NAMES)
            table = {"Parameter": list(NAMES), "Old gradient": _column(step.old_gradients), "Now": _column(cleared)}
            return Explanation("optimizer.zero_grad()", words, table, "gradients, now all 0", cleared)
        case "Backward pass":
            slope = f"raising that parameter would {'raise' if gradient > 0 else 'lower'} the loss"
            words = (
                "From the loss back to the input, each parameter gets a gradient: how fast the loss changes when "
                "that parameter grows.",
                f"The steepest is <b>{gradient:.3g}</b> ({name}): {slope}." if gradient else "Every gradient is 0.",
            )
            table = {"Parameter": list(NAMES), "Value": _column(step.weights), "Gradient": _column(step.gradients)}
            return Explanation("loss.backward()", words, table, "gradients", list(step.gradients))
        case "Update":
            words = (
                "The optimizer, Adam, moves each parameter a little against a running average of its gradients. "
                "The learning rate sets how far.",
                f"The one with the steepest gradient ({name}) goes from {step.weights[steepest]:.4f} to "
                f"<b>{step.new_weights[steepest]:.4f}</b>. Then the next step begins.",
            )
            table = {"Parameter": list(NAMES), "Before": _column(step.weights), "Change": _column(step.changes)}
            table["After"] = _column(step.new_weights)
            return Explanation("optimizer.step()", words, table, "changes", step.changes)


def drawing(step: Step | None, example: int, strengths: list[float] | None = None, height: int = 280) -> Figure:
    """Units with their values for one example, and lines as thick as `strengths`: the weights, unless given."""
    strengths = strengths or (list(step.weights) if step else [0.0] * len(PARAMETERS))
    links = [(*ends, strength) for ends, strength in zip(PARAMETERS, strengths, strict=True) if ends[0]]
    strongest = max(abs(strength) for *_, strength in links) or 1
    traces: list[Figure] = []
    for source, unit, strength in links:
        look = (
            {"color": BLUE} if strength > 0 else {"color": ORANGE, "dash": "6px,4px"} if strength else {"color": GREY}
        )
        x, y = zip(PLACES[str(source)], PLACES[unit], strict=True)
        width = 0.6 + 5 * abs(strength) / strongest
        traces.append({"mode": "lines", "x": x, "y": y, "line": look | {"width": width}, "hoverinfo": "skip"})
    values = [step.values[example][unit] if step else 0 for unit in PLACES]
    x, y = zip(*PLACES.values(), strict=True)
    traces.append(
        {
            "mode": "markers+text",
            "x": x,
            "y": y,
            "text": [f"{unit}<br><b>{round(value, 2):.3g}</b>" for unit, value in zip(PLACES, values, strict=True)]
            if step
            else list(PLACES),
            # The same in both themes: white on dark blue, or on grey for a unit that gives 0.
            "textfont": {"color": "white", "size": 13},
            "marker": {"size": height / 5.2, "opacity": 1, "color": ["#14609F" if on else "#626B7A" for on in values]},
            "cliponaxis": False,
            "hoverinfo": "skip",
        }
    )
    across = {"range": [-0.3, 3.3], "tickvals": list(range(len(UNITS))), "ticktext": HEADINGS, "showgrid": False}
    upward = {"range": [-2, 2], "visible": False, "fixedrange": True}
    return figure(
        traces, height, across | {"fixedrange": True}, upward, showlegend=False, margin=dict.fromkeys("lrtb", 4)
    )


def _column(numbers: list[float] | tuple[float, ...]) -> list[str]:
    return [f"{number:z.4f}" for number in numbers]


def _signed(number: float) -> str:
    return f"({number:.3f})" if number < 0 else f"{number:z.3f}"
