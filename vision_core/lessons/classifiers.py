"""The experiments that train picture classifiers. Each yields its result as it grows."""

from collections.abc import Iterator

from vision_core.lessons import giveaway, rates
from vision_core.lessons.convolution import MOVES, NETWORKS, Convolution, ConvolutionSettings, Rival
from vision_core.lessons.giveaway import Giveaway, GiveawaySettings
from vision_core.lessons.memorising import Memorising, MemorisingSettings
from vision_core.lessons.pictures import shipped
from vision_core.lessons.rates import Attempt, Rates, RatesSettings
from vision_core.lessons.trial import Trial, side_by_side
from vision_core.models.layers import Dense, Flatten, Layer, Relu


def try_rates(settings: RatesSettings) -> Iterator[Rates]:
    parts = shipped("fashion-starter")
    trials = [
        Trial(_dense(64, 10), parts, steps=rates.STEPS, seed=settings.seed, optimizer=optimizer, rate=rate)
        for optimizer, rate in settings.contenders
    ]
    for done in side_by_side(trials):
        attempts = [
            Attempt(
                optimizer=optimizer,
                rate=rate,
                curve=trial.curve(),
                marks=trial.sit(parts["validation"]) if done == 1 and not trial.diverged else None,
            )
            for (optimizer, rate), trial in zip(settings.contenders, trials, strict=True)
        ]
        yield Rates(settings=settings, done=done, attempts=tuple(attempts))


def compare_networks(settings: ConvolutionSettings) -> Iterator[Convolution]:
    plain = shipped(settings.starter)
    parts = {part: settings.present(pictures) for part, pictures in plain.items()}
    trials = [
        Trial(layers, parts, steps=settings.steps, seed=settings.seed, rate=0.005) for layers in NETWORKS.values()
    ]
    for done in side_by_side(trials):
        exams = [settings.present(plain["test"], move) for move in MOVES if done == 1]
        rivals = [
            Rival(parameters=trial.learner.parameters, curve=trial.curve(), marks=tuple(map(trial.sit, exams)))
            for trial in trials
        ]
        yield Convolution(settings=settings, done=done, rivals=tuple(rivals))


def memorise(settings: MemorisingSettings) -> Iterator[Memorising]:
    parts = settings.parts()
    trial = Trial(_dense(128, 10), parts, steps=settings.steps, seed=settings.seed, rate=0.001)
    for done in side_by_side([trial]):
        marks = {part: trial.sit(pictures) for part, pictures in parts.items() if done == 1}
        yield Memorising(settings=settings, done=done, curve=trial.curve(), marks=marks)


def plant_a_mark(settings: GiveawaySettings) -> Iterator[Giveaway]:
    trials = [
        Trial(_dense(32, 2), settings.parts(marked=marked), steps=giveaway.STEPS, seed=settings.seed, rate=0.003)
        for marked in (True, False)
    ]
    exams = settings.exams()
    for done in side_by_side(trials):
        marks = tuple({exam: trial.sit(exams[exam]) for exam in exams} for trial in trials if done == 1)
        yield Giveaway(settings=settings, done=done, curves=tuple(trial.curve() for trial in trials), marks=marks)


def _dense(units: int, classes: int) -> tuple[Layer, ...]:
    return Flatten(), Dense(units=units), Relu(), Dense(units=classes)
