"""Download a classic dataset and import it: from Hugging Face or, failing that, from its own server."""

from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from vision_core import workspace
from vision_core.activity import Report
from vision_core.data.catalog import open_dataset
from vision_core.data.classics import CIFAR, MNIST, Classic
from vision_core.data.dataset import Dataset, dataset_folder
from vision_core.data.fetching import FetchError, fetch_address, fetch_from_hub
from vision_core.data.importing import import_survey
from vision_core.data.survey import survey_source
from vision_core.errors import VisionLabError

HUB_FILES = ("train-00000-of-00001.parquet", "test-00000-of-00001.parquet")


def download_classic(classic: Classic, report: Report) -> Dataset:
    """A dataset that is already there under the classic's name is left as it is."""
    with workspace.lock(f"{classic.name}-download"):
        if dataset_folder(classic.name).exists():
            return open_dataset(classic.name)
        with workspace.scratch_folder() as scratch, closing(survey_source(_fetch(classic, scratch, report))) as survey:
            # The copies spell some classes differently, but keep their order.
            names = dict(zip(survey.classes, classic.classes, strict=True))
            survey.items = [replace(item, label=names[item.label]) for item in survey.items]
            survey.class_order, survey.description, survey.credit = classic.classes, classic.about, classic.credit
            survey.never_mirror = classic is MNIST
            return import_survey(survey, classic.name, "stretch", report)


def official_files(classic: Classic) -> list[tuple[str, str]]:
    """Addresses and MD5 checksums."""
    from torchvision import datasets

    source = getattr(datasets, classic.torchvision_class)
    if classic is CIFAR:
        return [(source.url, source.tgz_md5)]
    return [(source.mirrors[0] + file, md5) for file, md5 in source.resources]


def _fetch(classic: Classic, scratch: Path, report: Report) -> Path:
    """The folder or the archive to import."""

    def activity(number: int, files: int) -> str:
        return f"Downloading {classic.title}" + (f", file {number} of {files}" if files > 1 else "")

    report(activity(1, len(HUB_FILES)), 0, 1)
    with suppress(FetchError):
        for number, file in enumerate(HUB_FILES, 1):
            counter = partial(report, activity(number, len(HUB_FILES)))
            path = fetch_from_hub(classic.repository, f"{classic.folder}/{file}", scratch, counter, "dataset")
        return path.parent

    files, folder = official_files(classic), scratch / "official"
    folder.mkdir()
    with suppress(FetchError):
        for number, (address, md5) in enumerate(files, 1):
            path = fetch_address(address, md5, folder, partial(report, activity(number, len(files))))
        return folder if len(files) > 1 else path

    names = ", ".join(address.rpartition("/")[2] for address, _ in files)
    raise VisionLabError(
        f"{classic.title} could not be downloaded. On a computer with a network, fetch {' and '.join(HUB_FILES)} "
        f"from huggingface.co/datasets/{classic.repository}, or else {names} from {files[0][0].rpartition('/')[0]}/. "
        f"Drop them on the Data page under Bring your own, or run `vision-lab import PATH --name {classic.name}`."
    )
