"""The lessons' charts. Each can be drawn at any stage of its result, also before it has begun."""

from collections.abc import Sequence

import numpy as np

from vision_core.figures.style import BLUE, GREY, ORANGE, Figure, class_axis, figure, title
from vision_core.lessons import adding, giveaway, rates, sine
from vision_core.lessons.convolution import MOVES, NETWORKS, Convolution
from vision_core.lessons.records import SEEDS, Curve

HEIGHT = 280
LOOKS = ({"color": BLUE}, {"color": ORANGE, "dash": "dash"}, {"color": GREY, "dash": "dot"})
FILLS = ({"color": BLUE}, {"color": ORANGE, "pattern": {"shape": "/", "fillmode": "overlay", "size": 8}})
SHARE_AXIS = {"tickformat": ".0%", "range": [0, 1.03]}
LOWEST_LOSS_SHOWN = 1e-7
# A little over the loss of blind guessing among ten classes.
HIGHEST_LOSS_SHOWN = 3.2


def loss_by_step(losses: Sequence[float], steps: int) -> Figure:
    line = _line("Loss", range(1, len(losses) + 1), losses, LOOKS[0], ".3~g")
    # The axis always spans a few powers of ten, so that a loss that does not fall looks flat.
    span = np.log10([max(min([0.01, *losses]), LOWEST_LOSS_SHOWN), max([1, *losses])]) + np.array([-0.2, 0.2])
    y = title("Loss") | {"type": "log", "dtick": 1, "exponentformat": "none", "range": span.tolist()}
    return figure([line], HEIGHT, _step_axis(steps), y)


def loss_by_seed(result: adding.Adding) -> Figure:
    traces = []
    for learned, name, symbol, colour in ((True, "Learned", "circle", BLUE), (False, "Did not learn", "x", ORANGE)):
        seeds = [seed for seed, loss in enumerate(result.last_losses) if (loss < adding.LEARNED_BELOW) == learned]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": seeds,
                "y": [result.last_losses[seed] for seed in seeds],
                "marker": {"symbol": symbol, "color": colour, "size": 13},
                "cliponaxis": False,
                "hovertemplate": "Seed %{x} ends at %{y:.3~g}<extra></extra>",
            }
        )
    x = title("Seed") | {"range": [-0.5, SEEDS - 0.5], "dtick": 2}
    seed = result.settings.seed
    band = {"type": "rect", "x0": seed - 0.5, "x1": seed + 0.5, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    band |= {"fillcolor": GREY, "opacity": 0.25, "line": {"width": 0}}
    return figure(traces, HEIGHT, x, title("Last loss") | {"rangemode": "tozero"}, showlegend=True, shapes=[band])


def wave(result: sine.Sine, last_step: int) -> Figure:
    """The few steps up to `last_step`, which counts from 1."""
    first = max(last_step - sine.WINDOW, 0)
    smooth = np.linspace(first, first + sine.WINDOW, 150)
    predictions = result.predictions[first:last_step]
    places = [place / np.pi for step in range(len(predictions)) for place in sine.angles(first + step).tolist()]
    guesses = [guess for prediction in predictions for guess in prediction]
    traces = [
        _line("Sine (read)", smooth.tolist(), np.sin(np.pi * smooth).tolist(), LOOKS[2] | {"width": 1.5}, ".2f"),
        _line("Cosine (true)", smooth.tolist(), np.cos(np.pi * smooth).tolist(), LOOKS[0], ".2f"),
        _line("Prediction", places, guesses, LOOKS[1] | {"width": 1.5}, ".2f")
        | {"mode": "lines+markers", "marker": {"size": 7}},
    ]
    x = title("Steps") | {"range": [first, first + sine.WINDOW], "dtick": 1}
    reach = max(1.3, *(1.05 * abs(guess) for guess in guesses), 0)
    return figure(traces, HEIGHT, x, {"range": [-reach, reach]}, showlegend=True)


def rate_curves(result: rates.Rates, optimizer: rates.Optimizer) -> Figure:
    attempts = [attempt for attempt in result.attempts if attempt.optimizer == optimizer]
    traces, explosions = [], list[Figure]()
    for attempt, look in zip(attempts, (LOOKS[2], LOOKS[0], LOOKS[1]), strict=False):
        checks, name = attempt.curve.checks, rates.rate_in_words(attempt.rate)
        steps, losses = [check.step for check in checks], [check.validation_loss for check in checks]
        if attempt.curve.diverged:
            # The loss that ended it was not kept, so an arrow says where it went.
            arrow = {
                "x": steps[-1] + 10 * (len(explosions) + 1),
                "y": HIGHEST_LOSS_SHOWN,
                "ax": steps[-1],
                "axref": "x",
            }
            arrow |= {"ay": min(losses[-1], 2.5), "ayref": "y", "arrowhead": 2, "arrowwidth": 2.5}
            explosions.append(arrow | {"text": "", "arrowcolor": look["color"]})
        if result.finished or attempt.curve.diverged:
            name += f": {result.verdict(attempt)}"
        traces.append(_line(name, steps, losses, look, ".2f"))
    y = title("Validation loss") | {"range": [0, HIGHEST_LOSS_SHOWN]}
    return figure(traces, HEIGHT, _step_axis(rates.STEPS), y, showlegend=True, annotations=explosions)


def accuracy_by_step(names: Sequence[str], curves: Sequence[Curve], steps: int) -> Figure:
    traces = [
        _line(name, [check.step for check in curve.checks], [check.validation_accuracy for check in curve.checks], look)
        for name, curve, look in zip(names, curves, LOOKS, strict=False)
    ]
    return figure(traces, HEIGHT, _step_axis(steps), SHARE_AXIS, showlegend=True)


def accuracy_by_move(result: Convolution) -> Figure:
    traces = [
        _line(name, MOVES, [marks.accuracy for marks in rival.marks], look) | {"mode": "lines+markers"}
        for name, rival, look in zip(NETWORKS, result.rivals, LOOKS, strict=False)
    ]
    x = title("Pixels moved to the right") | {"range": [-0.2, MOVES[-1] + 0.2], "dtick": 1}
    return figure(traces, HEIGHT, x, SHARE_AXIS, showlegend=True)


def accuracy_by_exam(result: giveaway.Giveaway) -> Figure:
    traces = [
        {
            "type": "bar",
            "name": name,
            "x": list(range(len(marks))),
            "y": [marks[exam].accuracy for exam in giveaway.EXAMS],
            "text": [str(marks[exam]) for exam in giveaway.EXAMS],
            "textposition": "outside",
            "marker": fill,
            "hovertemplate": "%{text}",
        }
        for name, marks, fill in zip(giveaway.MODELS, result.marks, FILLS, strict=False)
    ]
    x = class_axis(giveaway.EXAMS) | {
        "ticktext": ["Marked as<br>in training", "No marks", "Mark on the<br>other class"]
    }
    y = SHARE_AXIS | {"range": [0, 1.15], "tickvals": [0, 0.5, 1]}
    return figure(traces, HEIGHT, x, y, showlegend=True)


def _line(name: str, x: Sequence[float], y: Sequence[float], look: Figure, digits: str = ".1%") -> Figure:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": list(x),
        "y": list(y),
        "line": {"width": 3} | look,
        "hovertemplate": f"%{{y:{digits}}} at %{{x:.4~g}}",
    }


def _step_axis(steps: int) -> Figure:
    return title("Steps") | {"range": [0, steps * 1.01]}
