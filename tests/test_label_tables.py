"""Labels from a CSV, as spreadsheets and scripts really save it."""

import pytest
from made_up import as_folder, class_files, encoded, photo, placed, skipped

from vision_core import VisionLabError, import_dataset, summarise_dataset
from vision_core.data.dataset import TEST, VALIDATION

FLAT = {f"images/p{number}.png": encoded(photo(0, number)) for number in range(6)}
LABELS = ["007", "NA", "a, b", "007", "NA", "é"]
ROWS = [f'p{number}.png,"{label}"' for number, label in enumerate(LABELS)]


@pytest.mark.parametrize(
    "table",
    [
        "\n".join(["file,label", *ROWS]),
        "\n".join(ROWS),
        "\n".join(["photo,animal", *ROWS]),
        "\ufeff" + "\r\n".join(["File name,Label", *ROWS, ",", ""]),
        "\n".join(["My photos,", "", "file,label", *ROWS[:3], ",", *ROWS[3:]]),
        "\n".join(["sep=;", "file;class", *(row.replace(",", ";", 1) for row in ROWS)]),
        "\n".join(row.replace(",", "\t", 1) for row in ROWS),
        "\n".join(["id,label", *(row.replace(".png", "") for row in ROWS)]),
        "\n".join(["file,label", *(f"C:\\Users\\me\\images\\{row}".replace(".png,", ".PNG , ") for row in ROWS)]),
        "\n".join([",note,label,file", *(f'{n},x,"{label}",p{n}.png' for n, label in enumerate(LABELS))]),
    ],
    ids=range(10),
)
def test_a_table_gives_the_labels_however_it_was_saved(bring, table):
    dataset = bring(FLAT | {"labels.csv": table.encode()})
    assert [label for label, _ in placed(dataset).values()] == LABELS
    assert skipped(dataset) == {}


@pytest.mark.parametrize(("header", "ending"), [(",filename", ".png"), (",id", ""), ("row,file", ".jpg")])
def test_row_numbers_are_not_taken_for_file_names(bring, header, ending):
    rows = [f"{row},{(row + 1) % 6}{ending},{'odd' if (row + 1) % 2 else 'even'}" for row in range(6)]
    files = {f"{number}.png": encoded(photo(0, number)) for number in range(6)}
    dataset = bring(files | {"a.csv": "\n".join([f"{header},label", *rows]).encode()})
    assert [label for label, _ in placed(dataset).values()] == ["even", "odd"] * 3


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("file,label\np0.png,shirt, red\np1.png,shirt, blue", "Row 2 of a.csv has more cells"),
        ('file,label\np0.png,a\np1.png,"b\np2.png,c', "Row 3 of a.csv cannot be read"),
        ("file,label\np0.png,\np1.png,", "no column with labels"),
        ("file,label", "No column of a.csv names any"),
        ("x,y,label\np0,p1,a\np1,p0,b", "several columns that may be the file names"),
        ("file,part,by\np0,bolt,Ann\np1,bolt,Ann\np2,nut,Bob", "several columns that may be labels"),
    ],
)
def test_a_malformed_table_names_its_fault(bring, table, words):
    with pytest.raises(VisionLabError, match=words):
        bring(FLAT | {"a.csv": table.encode()})


def test_a_table_of_other_things_beside_one_of_labels_is_left_out(bring):
    tables = {"train.csv": "\n".join(["file,label", *ROWS[:4]]).encode(), "test.csv": b"file,width\np4,32\np5,32"}
    assert bring(FLAT | tables).classes == ("007", "NA", "a, b")


def test_a_table_about_the_folders_classes_gives_parts_but_no_labels(bring):
    files = class_files(["a", "b"], 4)
    rows = [f"{name},a,{'test' if name[2] == '0' else 'train'}" for name in files]
    dataset = bring(files | {"guesses.csv": "\n".join(["file,label,split", *rows]).encode()})
    assert [placed(dataset)[name] for name in ("a/0.png", "b/0.png")] == [("a", TEST), ("b", TEST)]
    assert "says otherwise for 4 pictures" in summarise_dataset(dataset)["notes"][0]


def test_rows_without_a_file_and_files_without_a_row_are_reported(tmp_path):
    table = "\n".join(["file,label", "gone.png,x", *ROWS[:4], "p4.png,", "p0.png,other"])
    dataset = import_dataset(as_folder(FLAT | {"my.csv": table.encode()}, tmp_path / "flat") / "my.csv", "flat")
    assert skipped(dataset) == {
        "gone.png": "named in my.csv, but not found",
        "images/p0.png": "given two labels in my.csv",
        "images/p4.png": "without a label in my.csv",
        "images/p5.png": "unlabelled: no row in my.csv",
    }


def test_an_ambiguous_table_is_refused_with_the_cause(bring):
    with pytest.raises(VisionLabError, match="'kind', 'colour'"):
        bring(FLAT | {"a.csv": "\n".join(["file,kind,colour", *(f"{row},red" for row in ROWS)]).encode()})
    for encoding in ("cp1252", "utf-16"):
        legacy = FLAT | {"a.csv": "\n".join(ROWS).encode(encoding)}
        with pytest.raises(VisionLabError, match="CSV UTF-8"):
            bring(legacy)
        assert "é" in bring(legacy, encoding=encoding).classes


def test_tables_named_after_parts_give_the_parts_and_a_sample_submission_gives_nothing(bring):
    files = class_files(["train", "val", "test"], 4)
    tables = {f"{name}.csv": b"id,label\n0,a\n1,a\n2,b\n3,b" for name in ("train", "val")}
    places = placed(bring(files | tables | {"test/sample_submission.csv": b"id,label\n0,a\n1,a\n2,a\n3,a"}))
    assert {place for name, place in places.items() if name.startswith("val")} == {("a", VALIDATION), ("b", VALIDATION)}
    assert not any(name.startswith("test") for name in places)


def test_folders_win_over_a_table_of_other_things_and_lose_to_one_of_labels(bring):
    files = class_files(["one", "two"], 4)
    rows = "\n".join(f"{name},{'xy'[number % 2]}" for number, name in enumerate(files))
    assert bring(files | {"a.csv": f"file,photographer\n{rows}".encode()}).classes == ("one", "two")
    assert bring(files | {"a.csv": f"file,label\n{rows}".encode()}).classes == ("x", "y")
