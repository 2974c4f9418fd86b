import shutil

import numpy as np
import pytest
from made_up import store
from scipy.special import softmax

import vision_core
from vision_core.data.dataset import TEST
from vision_core.models.calibration import Calibration, tempered


@pytest.mark.parametrize("temperature", [0.4, 1, 3])
def test_a_known_temperature_is_found(temperature):
    random = np.random.default_rng(0)
    truth = random.normal(0, 2, (3000, 5))
    labels = (truth + random.gumbel(size=truth.shape)).argmax(axis=1)
    assert Calibration.fit(temperature * truth, labels).temperature == pytest.approx(temperature, rel=0.06)


@pytest.mark.parametrize(("count", "least", "most"), [(1, 0.8, 0.95), (3, 0.85, 0.95), (1000, 0.995, 0.9999)])
def test_right_answers_alone_prove_only_so_much(count, least, most):
    scores = np.tile(np.float32([2.5, 0]), (count, 1))  # 92% sure
    temperature = Calibration.fit(scores, np.zeros(count, int)).temperature
    assert least < tempered(softmax(scores, axis=1), temperature)[0, 0] < most


def test_three_wrong_answers_and_an_untrained_model_stay_in_bounds():
    assert 1 < Calibration.fit(np.float32([[3, 0]] * 3), np.ones(3, int)).temperature < 5
    assert Calibration.fit(np.zeros((3, 2), np.float32), np.ones(3, int)).temperature == pytest.approx(1, abs=0.001)


@pytest.mark.parametrize("temperature", [0.1, 10])
def test_no_label_changes_even_by_a_hair(temperature):
    hair = np.nextafter(np.float32(0.4), np.float32(1))
    before = np.float32([[0.4, hair, 0.2], [0, 1, 0], [0.5, 0.5, 0], [1e-30, 0.3, 0.7]])
    after = tempered(before, temperature)
    assert after.argmax(axis=1).tolist() == [1, 1, 0, 2]
    assert after.sum(axis=1) == pytest.approx(1)


def test_a_run_is_calibrated_on_validation_whenever_it_was_stored(small, clothes):
    run = vision_core.train(small, epochs=3, device="cpu")
    scores, raw, step = run.scores(), run.scores(calibrated=False), run.outcome().step
    assert np.array_equal(scores.guesses, raw.guesses)
    assert scores.probabilities != pytest.approx(raw.probabilities, abs=0.01)
    predicted = run.classifier().probabilities(run.dataset().pictures(scores.pictures))
    assert predicted == pytest.approx(scores.probabilities, abs=1e-4)

    pixels, labels, parts = clothes
    store("spoiled", scores.classes, pixels, np.where(parts == TEST, 0, labels), parts)
    assert vision_core.train("spoiled", epochs=3, device="cpu").classifier().temperature == run.classifier().temperature

    run.calibration_path(step).write_text("{")
    assert run.scores().probabilities == pytest.approx(scores.probabilities, abs=1e-4)
    run.calibration_path(step).unlink()
    shutil.copy(run.test_path(step), run.model_path(step))
    assert run.scores().accuracy == scores.accuracy
