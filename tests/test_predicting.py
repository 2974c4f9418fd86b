"""Answers for files, and "unfamiliar"."""

import csv
import json
import sys

import numpy as np
import pytest
import torch
from made_up import as_folder, as_tar, as_zip, class_files, encoded, photo
from PIL import Image

import vision_core
from vision_core import cli
from vision_core.data.pictures import as_image, read_picture
from vision_core.models.familiarity import Familiarity
from vision_core.runs.predicting import Predictor


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `vision-lab` in this process, which has torch loaded already. Gives the status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["vision-lab", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        return ending.value.code or 0, *capsys.readouterr()

    return run


def files_of(dataset, part, count=None):
    indices = dataset.indices(part)[:count]
    return {f"{n:05}.png": encoded(as_image(picture)) for n, picture in enumerate(dataset.pictures(indices))}


def test_predict_gives_the_scores_and_confidences_on_results(command, tmp_path):
    run = vision_core.train("mnist-starter", epochs=1)
    scores = run.scores()
    status, output, _ = command("predict", run.id, as_folder(files_of(run.dataset(), "test"), tmp_path / "t"), "--json")
    rows = json.loads(output)
    assert (status, rows[1]["file"]) == (0, f"{tmp_path / 't'}/00001.png")
    assert [row["label"] for row in rows] == [scores.classes[guess] for guess in scores.guesses]
    shares = [[row["probabilities"][name] for name in scores.classes] for row in rows]
    assert np.allclose(shares, scores.probabilities, atol=1e-4)
    assert 0 < np.mean([row["unfamiliar"] for row in rows]) <= 0.05
    assert (
        abs(scores.confidence.mean() - scores.accuracy)
        < 0.015
        < abs(run.scores(calibrated=False).confidence.mean() - scores.accuracy)
    )


@pytest.mark.parametrize(
    ("settings", "least"),
    [({}, 0.9), ({"recipe": "sigmoid-mlp"}, 0.9), ({"recipe": "small-mlp", "layers": "flatten"}, 0.85)],
    ids=["auto", "dense", "one layer"],
)
def test_clothes_blanks_and_noise_are_unfamiliar_to_a_model_of_digits(settings, least, tmp_path):
    run = vision_core.train("mnist-starter", epochs=1, **settings)
    clothes = vision_core.open_dataset("fashion-starter")
    predictor, dataset = Predictor.of(run), run.dataset()
    outsiders = predictor.answers(clothes.pictures(clothes.indices("validation")))
    assert np.mean([answer.unfamiliar for answer in outsiders]) >= least

    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (600, 800, 3), np.uint8))
    odd = [noise, noise.resize((8, 6)).resize((2000, 1500)), Image.new("L", (28, 28)), Image.new("L", (99, 99), 255)]
    folder = as_folder({f"{number}.jpg": encoded(image, "JPEG") for number, image in enumerate(odd)}, tmp_path / "odd")
    assert [answer.unfamiliar for answer in vision_core.predict(run.id, folder)] == [True] * 4

    known = predictor.familiarity.indices[::100]
    assert set(known) < set(dataset.indices("train"))
    assert [predictor.answer(picture[None])[1][0] for picture in dataset.pictures(known)] == known.tolist()


def test_what_is_familiar_is_worked_out_on_first_use_and_kept(small):
    run = vision_core.train(small, epochs=1)
    path = run.familiarity_path(run.outcome().step)
    assert not path.exists()
    limits, written = Predictor.of(run).familiarity.limits, path.stat().st_mtime_ns
    assert (Predictor.of(run).familiarity.limits, path.stat().st_mtime_ns) == (limits, written)
    path.write_bytes(b"spoiled")
    assert Predictor.of(run).familiarity.limits == limits


def test_three_validation_pictures_do_not_make_ordinary_ones_unfamiliar(clothes):
    traits = torch.nn.functional.normalize(torch.from_numpy(clothes[0]).flatten(1).float().sqrt())
    traits = traits[torch.randperm(len(traits), generator=torch.Generator().manual_seed(0))]
    known, others = traits[:30], traits[30:]
    distances = 1 - (others @ known.T).amax(dim=1)
    limits = [Familiarity.fit(np.arange(30), known, few, True).limits for few in others[:600].split(3)]
    # The furthest of three would turn away one picture in four.
    assert np.mean([(distances > limit.distance).float().mean() for limit in limits]) < 0.15


@pytest.mark.parametrize("known", [3, 200])
def test_searching_in_shares_gives_the_verdicts_of_a_full_search(clothes, known):
    traits = torch.nn.functional.normalize(torch.from_numpy(clothes[0]).flatten(1).float())
    familiarity = Familiarity.fit(np.arange(known), traits[:known], traits[known : known + 40], True)
    expected = 1 - (traits @ familiarity.traits.T).amax(dim=1) > familiarity.limits.distance + 1e-6
    assert 0 < expected.sum() < len(expected)
    assert (familiarity.unfamiliar(clothes[0], traits) != expected.numpy()).sum() <= 1  # the one that set the limit


def test_plain_colours_are_familiar_to_a_model_of_them(bring):
    colours = {
        f"{name}/{shade}.png": encoded(Image.new("RGB", (16, 16), colour))
        for shade in range(0, 200, 5)
        for name, colour in (("red", (250, shade, 0)), ("blue", (0, shade, 250)))
    }
    run = vision_core.train(bring(colours).name, epochs=2)
    answers = Predictor.of(run).answers(run.dataset().pictures(run.dataset().indices("train")))
    assert not any(answer.unfamiliar for answer in answers)


def test_files_folders_and_archives_go_into_a_csv_with_no_formulas(bring, command, tmp_path):
    run = vision_core.train(bring(class_files(["=A1", '猫, "x"'], 20)).name, epochs=10)
    good = encoded(photo(0, 1))
    files = {"+1.png": good, "deep/cut.png": good[:-99], "notes.txt": b"hello", ".DS_Store": b""}
    as_folder({"@one": good}, tmp_path)
    sources = as_folder(files, tmp_path / "f"), as_zip(files, tmp_path / "z.zip"), as_tar(files, tmp_path / "t.tgz")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        status, output, errors = command("predict", run.id, "@one", *sources, "--csv", "out.csv", "--json")
    assert (status, [row["label"] for row in json.loads(output)]) == (0, ["=A1"] * 4)
    assert f"Skipped {sources[1]}/deep/cut.png: damaged or cut off" in errors

    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (rows[0]["file"], rows[0]["label"], rows[0]["confidence"]) == ("'@one", "'=A1", rows[0]["p(=A1)"])
    assert 'p(猫, "x")' in rows[0]
    assert sorted(row["problem"] for row in rows) == [""] * 4 + ["damaged or cut off"] * 3 + ["not a picture"] * 3


def test_a_mistake_is_one_line_and_status_2(small, command, tmp_path):
    run, folder = vision_core.train(small, epochs=1).id, as_folder({"notes.txt": b"hello"}, tmp_path / "f")
    (tmp_path / "empty").mkdir()
    mistakes = {
        "no run": ("predict", "20270101-000000-0000", folder),
        "Missing argument": ("predict", run),
        "no folder or file": ("predict", run, folder, tmp_path / "nowhere"),
        "No files": ("predict", run, tmp_path / "empty"),
        "notes.txt: not a picture": ("predict", run, folder),
        "is a folder": ("predict", run, folder, "--csv", folder),
        "got 'tflite'": ("export", run, "--format", "tflite", "--out", tmp_path / "m"),
        "no folder": ("export", run, "--format", "onnx", "--out", tmp_path / "nowhere" / "m"),
        "different files": ("export", run, "--format", "onnx", "--out", tmp_path / "m", "--example", tmp_path / "m"),
    }
    for words, arguments in mistakes.items():
        status, output, errors = command(*arguments, "--json")
        assert (status, output, len(errors.splitlines())) == (2, "", 1)
        assert words in errors


def test_no_picture_or_earlier_answer_is_lost_to_a_slip(small, command, tmp_path):
    run = vision_core.train(small, epochs=1)
    picture, answers, link = tmp_path / "a.png", tmp_path / "answers.csv", tmp_path / "link.csv"
    picture.write_bytes(content := encoded(photo(0, 0)))
    answers.write_text("earlier")
    link.symlink_to(answers)
    assert "would be lost" in command("predict", run.id, "--csv", picture, picture)[2]
    assert "No picture" in command("predict", run.id, "--csv", answers, answers)[2]
    assert (
        "was kept" in command("export", run.id, "--format", "torch", "--out", tmp_path / "m", "--example", answers)[2]
    )
    assert (picture.read_bytes(), answers.read_text()) == (content, "earlier")
    command("predict", run.id, "--csv", link, picture)
    assert "a.png" in answers.read_text()


def test_digits_that_were_imported_at_another_size_are_read_as_they_were_imported():
    run = vision_core.train("mnist-starter", recipe="small-mlp", epochs=1)
    dataset, classifier = run.dataset(), run.classifier()
    files = [
        encoded(as_image(picture).resize((200, 200))) for picture in dataset.pictures(dataset.indices("test")[:50])
    ]
    assert all(np.array_equal(classifier.read(file)[0], read_picture(file, dataset.info.frame)[0]) for file in files)
