import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from vision_core.analysis.scores import Scores


def scores_of(labels, probabilities):
    probabilities = np.array(probabilities, dtype=np.float32)
    classes = tuple("abcdefghijkl"[: probabilities.shape[1]])
    return Scores(classes, np.arange(len(labels)), np.array(labels), probabilities)


@pytest.fixture
def worked():
    # Guesses: a a b | b a c. Nothing is really a c.
    rows = [[0.9, 0.1, 0], [0.6, 0.4, 0], [0.3, 0.7, 0], [0.2, 0.8, 0], [0.95, 0.05, 0], [0.2, 0.3, 0.5]]
    return scores_of([0, 0, 0, 1, 1, 0], rows)


def test_a_worked_example(worked):
    assert worked.confusion.tolist() == [[2, 1, 1], [1, 1, 0], [0, 0, 0]]
    assert (worked.right, worked.count, worked.accuracy) == (3, 6, 0.5)
    assert worked.baseline == pytest.approx(4 / 6)
    assert worked.interval == pytest.approx((0.1876, 0.8124), abs=1e-4)
    a, b, _ = worked.per_class
    assert (a.accuracy, a.precision, a.f1) == pytest.approx((1 / 2, 2 / 3, 4 / 7))
    assert (b.accuracy, b.precision, b.f1) == pytest.approx((1 / 2, 1 / 2, 1 / 2))


def test_a_class_with_no_test_pictures_has_no_score(worked):
    absent = worked.per_class[2]
    assert (absent.accuracy, absent.precision, absent.f1) == (None, None, None)


def test_the_most_confident_mistakes_come_first(worked):
    assert worked.ranked().tolist() == [4, 2, 5, 0, 3, 1]
    assert worked.ranked(right=False).tolist() == [4, 2, 5]
    assert worked.ranked(label=0, guess=0).tolist() == [0, 1]


def test_a_perfect_score_has_no_mistake_and_still_an_interval():
    perfect = scores_of([0, 1], np.eye(2))
    assert perfect.commonest_mistake is None
    assert perfect.interval == pytest.approx((0.3424, 1), abs=1e-4)


@pytest.mark.parametrize("seed", range(25))
def test_scores_agree_with_scikit_learn_and_scipy(seed):
    random = np.random.default_rng(seed)
    size, count = random.integers(2, 12), random.integers(1, 300)
    labels = random.choice(size, count, p=random.dirichlet(np.ones(size)))
    probabilities = random.random((count, size)) + random.random() * np.eye(size)[labels]
    guesses, scores = probabilities.argmax(1), scores_of(labels, probabilities)

    assert scores.accuracy == pytest.approx(metrics.accuracy_score(labels, guesses))
    assert scores.confusion.tolist() == metrics.confusion_matrix(labels, guesses, labels=range(size)).tolist()
    wilson = binomtest(int((labels == guesses).sum()), int(count)).proportion_ci(method="wilson")
    assert scores.interval == pytest.approx(tuple(wilson))
    table = metrics.precision_recall_fscore_support(labels, guesses, labels=range(size), zero_division=np.nan)
    for ours, precision, recall, f1, pictures in zip(scores.per_class, *table, strict=True):
        if pictures:
            assert (ours.accuracy, ours.f1) == pytest.approx((recall, f1))
            assert ours.precision == (None if np.isnan(precision) else pytest.approx(precision))
