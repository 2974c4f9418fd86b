"""The two textbook networks that are not classifiers, and so have loops of their own."""

from collections.abc import Iterable, Iterator
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from vision_core.lessons import adding, sine
from vision_core.lessons.adding import Adding, AddingSettings, Step
from vision_core.lessons.records import SEEDS
from vision_core.lessons.sine import Sine, SineSettings

EXAMPLES = torch.tensor(adding.EXAMPLES, dtype=torch.float32)
SUMS = EXAMPLES.sum(1, keepdim=True)
# Most of the closing in happens early, so that part is reported in smaller steps.
SINE_REPORTS = (*range(4, 60, 4), *range(60, sine.STEPS, 30), sine.STEPS)


class Adder:
    def __init__(self, seed: int, rate: float) -> None:
        torch.manual_seed(seed)
        self.network = nn.Sequential(nn.Linear(2, 4), nn.ReLU6(), nn.Linear(4, 3), nn.ReLU(), nn.Linear(3, 1))
        self.optimizer = torch.optim.Adam(self.network.parameters(), rate, fused=True)

    def step(self) -> float:
        answers = self.network(EXAMPLES)
        loss = mse_loss(answers, SUMS)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.item()

    def recorded_step(self) -> Step:
        weights, old_gradients = _numbers(self.network.parameters()), self._gradients()
        layers = torch.cat([self.network[:end](EXAMPLES) for end in (0, 2, 4, 5)], dim=1)
        names = [name for units in adding.UNITS for name in units]
        loss = self.step()
        return Step(
            weights=weights,
            values=tuple(dict(zip(names, row, strict=True)) for row in layers.tolist()),
            loss=loss,
            old_gradients=old_gradients,
            gradients=self._gradients(),
            new_weights=_numbers(self.network.parameters()),
        )

    def _gradients(self) -> tuple[float, ...]:
        return _numbers(
            torch.zeros_like(each) if each.grad is None else each.grad for each in self.network.parameters()
        )


def learn_to_add(settings: AddingSettings) -> Iterator[Adding]:
    adder, steps = Adder(settings.seed, settings.rate), list[Step]()
    last_losses = []
    # The chosen seed takes a share of its steps while each of the others takes all.
    for seed in range(SEEDS):
        steps += [adder.recorded_step() for _ in range(adding.STEPS // SEEDS)]
        last_losses.append(_last_loss(seed, settings.rate))
        losses = tuple(step.loss for step in steps)
        result = Adding(
            settings=settings, done=seed / SEEDS, losses=losses, latest=steps[-1], last_losses=tuple(last_losses)
        )
        yield result
    asked = torch.arange(adding.LARGEST_ASKED + 1.0)
    answers = adder.network(torch.cartesian_prod(asked, asked)).view(len(asked), -1).tolist()
    yield result.model_copy(update={"done": 1.0, "steps": tuple(steps), "answers": tuple(map(tuple, answers))})


@cache
def _last_loss(seed: int, rate: float) -> float:
    adder = Adder(seed, rate)
    return [adder.step() for _ in range(adding.STEPS)][-1]


def learn_the_cosine(settings: SineSettings) -> Iterator[Sine]:
    torch.manual_seed(settings.seed)
    recurrent, dense = nn.RNN(1, settings.units), nn.Linear(settings.units, 1)
    parameters = [*recurrent.parameters(), *dense.parameters()]
    optimizer = torch.optim.Adam(parameters, settings.rate, fused=True)
    # time × batch × 1. Without memory, each point is a sequence of its own.
    shape = (sine.POINTS, 1, 1) if settings.memory else (1, sine.POINTS, 1)
    hidden, predictions, losses = None, [], []
    for step in range(sine.STEPS):
        angles = torch.from_numpy(sine.angles(step)).view(shape)
        states, last_state = recurrent(angles.sin().float(), hidden)
        hidden = last_state.detach() if settings.memory else None
        prediction = dense(states)
        loss = mse_loss(prediction, angles.cos().float())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        predictions.append(_numbers([prediction]))
        losses.append(loss.item())
        if len(losses) in SINE_REPORTS:
            yield Sine(
                settings=settings,
                done=len(losses) / sine.STEPS,
                parameters=sum(each.numel() for each in parameters),
                predictions=tuple(predictions),
                losses=tuple(losses),
            )


def _numbers(tensors: Iterable[Tensor]) -> tuple[float, ...]:
    return tuple(number for tensor in tensors for number in tensor.flatten().tolist())
