import json

import numpy as np
import plotly.graph_objects as go
import pytest

import vision_core
from vision_core.analysis.scores import Scores
from vision_core.figures.classes import class_accuracy, class_balance, class_probabilities
from vision_core.figures.confusion import confusion_matrix
from vision_core.figures.curves import growing_curve, learning_curve
from vision_core.figures.style import MAX_LABEL_LENGTH, shortened
from vision_core.runs.records import Progress
from vision_core.training.events import best_check


def scores_of(classes, labels, guesses):
    probabilities = np.eye(len(classes), dtype=np.float32)[guesses]
    return Scores(tuple(classes), np.arange(len(labels)), np.array(labels), probabilities)


def test_plotly_accepts_every_figure_and_the_kept_model_is_marked(small):
    run = vision_core.train(small, epochs=1)
    progress, outcome = run.progress(), run.outcome()
    curve = go.Figure(learning_curve(progress, "accuracy", outcome.step))
    assert curve.data[1].y == tuple(check.validation_accuracy for check in progress.checks)
    assert curve.data[2].y == (best_check(progress.checks).validation_accuracy,)
    assert [trace.showlegend for trace in curve.data] == [None, None, False]  # three would not fit the margin
    assert sum(sum(bars.x) for bars in go.Figure(class_balance(run.dataset())).data) == 1200
    assert len(go.Figure(class_accuracy(run.scores())).data[0].x) == 10
    assert len(go.Figure(confusion_matrix(run.scores(), shares=True, selected=(0, 1))).layout.shapes) == 1
    assert go.Figure(class_probabilities("ab", [0.2, 0.8])).data[0].x == (0.8, 0.2)


def test_confusion_rows_are_true_classes():
    scores = scores_of("ab", [0, 0, 0, 0, 1], [0, 1, 1, 1, 1])
    for shares, expected in ((False, ["1", "3", "", "1"]), (True, ["25%", "75%", "", "100%"])):
        cells = confusion_matrix(scores, shares=shares)["data"][1]
        assert cells["text"] == expected
        assert (cells["customdata"][1], cells["y"][1], cells["x"][1]) == ([0, 1], 0, 1)


def test_many_classes_show_the_most_confused():
    labels = [*range(500), 400, 400]
    scores = scores_of([str(n) for n in range(500)], labels, [*range(500), 77, 77])
    cells = confusion_matrix(scores, shares=False)["data"][1]
    assert len(cells["text"]) == 15 * 15
    assert cells["text"][cells["customdata"].index([400, 77])] == "2"
    assert class_accuracy(scores)["layout"]["yaxis"]["ticktext"][0] == "400"


def test_class_names_stay_text_and_an_absent_class_has_no_score():
    scores = scores_of(["<b>x</b>", "007", "absent"], [0, 1], [0, 0])
    for figure in (confusion_matrix(scores, shares=False), class_accuracy(scores)):
        assert "<b>" not in json.dumps(figure)
        assert "&lt;b&gt;x&lt;/b&gt;" in figure["layout"]["yaxis"]["ticktext"]
    assert class_accuracy(scores)["data"][0]["text"][-1] == "no test pictures"


@pytest.mark.parametrize(
    "pattern", ["A very long name of a garment, number {:03} of the hundred", "x" * 30 + "{:07b}" + "y" * 30, "{}"]
)
def test_long_names_that_differ_only_in_the_middle_get_labels_of_their_own(pattern):
    labels = shortened([pattern.format(number) for number in range(100)])
    assert len(set(labels)) == 100
    assert max(map(len, labels)) <= MAX_LABEL_LENGTH


def test_no_probability_is_rounded_to_a_certainty():
    bars = class_probabilities("abc", [0.9997, 0.0003, 0.0])["data"][0]
    assert bars["text"] == ["over 99.9%", "under 0.1%", "under 0.1%"]


def test_a_growing_curve_has_room_for_every_point_and_only_a_short_run_for_its_end(small):
    run = vision_core.train(small, epochs=7)
    first_stage = len(run.progress().checks)
    checks = vision_core.resume(run.id, epochs=4).progress().checks

    def ends(seconds_an_epoch):
        timed = tuple(check.model_copy(update={"seconds": seconds_an_epoch * check.epoch}) for check in checks)
        for count in range(len(timed) + 1):
            curve = go.Figure(growing_curve(Progress(checks=timed[:count]), "loss"))
            (_, end), (_, top) = (axis.autorangeoptions.include for axis in (curve.layout.xaxis, curve.layout.yaxis))
            assert all(x <= end and y <= top for line in curve.data for x, y in zip(line.x, line.y, strict=True))
            yield end

    short, long = list(ends(1)), list(ends(60))
    assert set(short[2 : first_stage + 1]) == {8} and short[-1] == 12
    assert all(end < 1.34 * check.epoch for end, check in zip(long[2:], checks[1:], strict=True))
