"""The lessons' experiments, trained for real, and the process that serves them."""

import json
import re
from functools import cache

import numpy as np
import psutil
import pytest
import torch
from dashboard import wait_until
from pydantic import ValidationError

import vision_core
from vision_core import VisionLabError
from vision_core.lessons import adding, figures, sine
from vision_core.lessons import tutor as tutoring
from vision_core.lessons.adding import AddingSettings
from vision_core.lessons.convolution import ConvolutionSettings
from vision_core.lessons.experiments import experiment
from vision_core.lessons.giveaway import GiveawaySettings
from vision_core.lessons.memorising import Memorising, MemorisingSettings
from vision_core.lessons.messages import Request
from vision_core.lessons.pictures import shipped
from vision_core.lessons.rates import RatesSettings
from vision_core.lessons.sine import Sine, SineSettings
from vision_core.lessons.walkthrough import PHASES, drawing, explain


@cache
def trained(settings):
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # as the worker has it
    try:
        *growing, result = experiment(settings)
    finally:
        torch.set_num_threads(threads)
    assert len(growing) >= 20
    assert [stage.finished for stage in (*growing, result)] == [False] * len(growing) + [True]
    return result


def notes(result):
    return re.sub("</?b>", "", " ".join(result.notes()))


def forward(weights, numbers):
    """The textbook's adding network, from its 31 parameters."""
    first, first_bias, second, second_bias, last, last_bias = np.split(np.array(weights), [8, 12, 24, 27, 30])
    hidden = (np.array(numbers) @ first.reshape(4, 2).T + first_bias).clip(0, 6)
    return (hidden @ second.reshape(3, 4).T + second_bias).clip(0) @ last + last_bias


def adding_loss(weights):
    return np.mean((forward(weights, [(1, 2), (3, 4), (4, 2)]) - (3, 7, 6)) ** 2)


def test_adding_opens_on_a_seed_that_learns_and_counts_those_that_do_not():
    result = trained(AddingSettings())
    assert (len(result.steps), len(result.steps[0].weights)) == (300, 31)
    assert result.losses[-1] == result.last_losses[result.settings.seed] < 0.01
    assert sum(loss > 2.8 for loss in result.last_losses) == 9
    assert re.search("It learned.*9 of 20 seeds did not", notes(result))
    assert result.answers[2][9] == pytest.approx(forward(result.steps[-1].new_weights, (2, 9))[0], abs=1e-4)


@pytest.mark.parametrize(("seed", "reason"), [(1, "5.33 to all three sums. Each A unit sits"), (2, "B3 all give 0")])
def test_a_stuck_seed_is_told_why(seed, reason):
    assert re.search(f"It got stuck.*{reason}", notes(trained(AddingSettings(seed=seed))))


def test_the_step_that_is_shown_is_the_step_that_was_taken():
    first, second = trained(AddingSettings()).steps[:2]
    assert (second.weights, second.old_gradients) == (first.new_weights, first.gradients)
    assert second.answers == pytest.approx(forward(second.weights, adding.EXAMPLES), abs=1e-5)
    assert second.loss == pytest.approx(adding_loss(second.weights), rel=1e-5)
    slopes = [(adding_loss(second.weights + nudge) - adding_loss(second.weights)) / 1e-7 for nudge in np.eye(31) / 1e7]
    assert second.gradients == pytest.approx(slopes, abs=1e-3)
    # Adam's first step is the learning rate itself.
    assert first.changes == pytest.approx(-0.01 * np.sign(first.gradients), abs=1e-5)

    arithmetic = explain(second, "Forward pass", 2).words[1].split(" is ")[1]
    *factors, bias, answer = map(float, re.findall(r"-?\d+\.\d+", arithmetic))
    assert np.dot(factors[::2], factors[1::2]) + bias == pytest.approx(answer, abs=0.003)
    assert answer == pytest.approx(second.answers[2], abs=0.001)
    for phase in PHASES:
        explanation = explain(second, phase, 0)
        assert {len(column) for column in explanation.table.values()} in ({3}, {31})
        assert len(drawing(second, 0, explanation.strengths)["data"]) == 23 + 1  # the weights, then the units


def test_the_rnn_closes_in_on_the_cosine_but_not_without_memory():
    result = trained(SineSettings())
    assert (result.parameters, len(result.losses)) == (1153, 300)
    assert result.predictions[-1] == pytest.approx(np.cos(np.linspace(299 * np.pi, 300 * np.pi, 10)), abs=0.1)
    assert "closed in on the cosine" in notes(result)
    for step, close in ((6, False), (300, True)):
        prediction = figures.wave(result, step)["data"][2]
        assert np.allclose(prediction["y"], np.cos(np.pi * np.array(prediction["x"])), atol=0.1) == close

    forgetful = trained(SineSettings(memory=False))
    assert min(forgetful.losses) > sine.LOSS_OF_ZERO - 1e-4
    assert "cannot find the curve" in notes(forgetful)
    assert "closed in" not in notes(trained(SineSettings(units=1, rate=0.0001)))


def test_rates_are_judged_by_what_they_scored():
    result = trained(RatesSettings())
    verdicts = ["too low", "best", "diverged", "too low", "best", "too high"]
    assert [result.verdict(attempt) for attempt in result.attempts] == verdicts
    assert len({attempt.curve.checks[0].validation_loss for attempt in result.attempts}) == 1
    assert "Diverged: SGD at 10." in notes(result)

    wild = trained(RatesSettings(sgd=10, adam=10))
    assert [wild.verdict(attempt) for attempt in wild.attempts] == ["best", "diverged", "diverged"] * 2
    assert "SGD at 0.1 is clearly ahead" in notes(wild)
    assert "Adam at 0.1 is the lowest of its three rates" in notes(wild)
    assert "Too low" not in notes(wild)


def test_convolution_wins_with_fewer_parameters_until_the_pixels_are_scrambled():
    result = trained(ConvolutionSettings(steps=100))
    dense, conv = result.rivals
    assert conv.parameters < dense.parameters / 3
    assert conv.marks[3].accuracy > dense.marks[3].accuracy + 0.2
    assert notes(result).startswith("The convolutional network wins")
    assert notes(trained(ConvolutionSettings(steps=40, scrambled=True))).startswith("The dense network wins")


def test_few_pictures_are_memorised_even_with_random_labels():
    result = trained(MemorisingSettings())
    assert result.marks["train"].accuracy == 1
    assert 0.6 < result.marks["test"].accuracy < 0.8
    assert re.search("^It memorised.*overfitting", notes(result))

    nonsense = trained(MemorisingSettings(random_labels=True, steps=200))
    assert nonsense.marks["train"].accuracy == 1
    assert nonsense.marks["test"].accuracy < 0.2
    assert not re.search("It memorised|overfitting", notes(trained(MemorisingSettings(pictures=9000, steps=20))))


def test_the_mark_is_learned_unless_the_objects_are_easy():
    result = trained(GiveawaySettings())
    tempted, fair = ([marks.accuracy for marks in exams.values()] for exams in result.marks)
    assert tempted == pytest.approx([1, 0.5, 0], abs=0.05)
    assert min(fair) > 0.7
    assert "It learned the mark, not the coat" in notes(result)
    assert "did not clearly fool it" in notes(trained(GiveawaySettings(pair="Trouser or Bag", size=1)))


def test_the_mark_is_on_the_chosen_share_of_one_class():
    settings = GiveawaySettings(percent=25)
    marked, clean = (settings.parts(marked=on)["test"] for on in (True, False))
    changed = (marked.pixels != clean.pixels).any(axis=(1, 2, 3))
    assert np.bincount(marked.labels[changed]).tolist() == [0, 50]
    assert changed[:8].sum() == 1


def test_lessons_use_the_shipped_pictures_whatever_was_edited():
    vision_core.remove_pictures("fashion-starter", vision_core.open_dataset("fashion-starter").ids[:500])
    shipped.cache_clear()
    parts = shipped("fashion-starter")
    assert [len(pictures) for pictures in parts.values()] == [9000, 1000, 2000]
    assert parts["train"][:20].labels.tolist() == [*range(10)] * 2


@pytest.mark.parametrize(
    "settings",
    [{"lesson": "other"}, {"lesson": "sine", "units": 10**6}, {"lesson": "memorising", "steps": 10**6}],
)
def test_requests_are_bounded(settings):
    with pytest.raises(ValidationError):
        Request.model_validate_json(json.dumps({"number": 0, "settings": settings}))


def test_visitors_share_one_process_within_bounds(home, request, monkeypatch):
    monkeypatch.setattr(tutoring, "MOST_UNDER_WAY", 3)
    monkeypatch.setattr(tutoring, "MOST_KEPT", 2)
    tutor = tutoring.Tutor()
    request.addfinalizer(tutor.close)
    long, few = MemorisingSettings(pictures=9000, steps=3000), MemorisingSettings(steps=20)
    abandoned, first = tutor.ask(Memorising(settings=long)), tutor.ask(Memorising(settings=few))
    second = tutor.ask(Sine(settings=SineSettings()))
    with pytest.raises(VisionLabError, match="Try again in a moment"):
        tutor.ask(Sine(settings=SineSettings(seed=1)))
    tutor.call_off(abandoned)
    third = tutor.ask(Sine(settings=SineSettings(seed=1)))

    wait_until(lambda: 0 < first.result.done < 1 and 0 < third.result.done < 1)
    wait_until(lambda: not (first.active or second.active or third.active))
    # Taking turns changes nothing.
    assert first.result.marks == trained(few).marks
    assert second.result == trained(SineSettings()) != third.result
    assert not abandoned.active and not abandoned.result.done

    assert tutor.ask(Sine(settings=SineSettings())) is second
    assert tutor.ask(Sine(settings=SineSettings()), afresh=True).active
    assert tutor.ask(Memorising(settings=few)).active  # the oldest was forgotten
    assert not home.exists()


def test_a_worker_that_hangs_is_ended_and_the_next_request_gets_a_new_one(monkeypatch, request):
    tutor, blank = tutoring.Tutor(), Sine(settings=SineSettings())
    request.addfinalizer(tutor.close)
    job = tutor.ask(blank)
    tutor.end_if_hung()
    assert job.active
    psutil.Process(job.process.pid).suspend()
    with monkeypatch.context() as patch:
        patch.setattr(tutoring, "HUNG_AFTER_SECONDS", -1)
        tutor.end_if_hung()
    assert not job.active
    again = tutor.ask(blank)
    tutor.end_if_hung()
    assert again.active and again.process is not job.process
