"""A run's answers for pictures and for whole collections of files."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np

from vision_core import workspace
from vision_core.activity import Report
from vision_core.data.dataset import Pixels
from vision_core.data.decoding import in_threads
from vision_core.data.items import FileNote
from vision_core.data.pictures import UnreadableError
from vision_core.data.sources import Entry
from vision_core.errors import DamagedError, VisionLabError
from vision_core.models.classifier import Classifier
from vision_core.models.familiarity import Familiarity, look
from vision_core.runs.answers import Answer
from vision_core.runs.run import Run
from vision_core.training.references import learn_familiarity

BATCH_PICTURES, BATCH_BYTES = 512, 2**23


@dataclass(frozen=True, eq=False)
class Predictor:
    classifier: Classifier
    familiarity: Familiarity

    @classmethod
    def of(cls, run: Run, classifier: Classifier | None = None) -> Self:
        """The first use of a run works out what is familiar to it, and keeps that in its folder."""
        classifier, plan = classifier or run.classifier(), run.record().plan
        assert plan
        path = run.familiarity_path(run.outcome().step)
        with workspace.lock(f"{run.id}-familiar"):
            with suppress(DamagedError):
                return cls(classifier, Familiarity.load(path))
            familiarity = learn_familiarity(classifier, plan, run.dataset())
            with suppress(OSError):  # it can be worked out again
                familiarity.save(path)
        return cls(classifier, familiarity)

    def answers(self, pictures: Pixels) -> list[Answer]:
        classifier = self.classifier
        scores, traits = look(classifier.network, classifier.inputs(pictures))
        unfamiliar, similar = self.familiarity.judge(pictures, traits)
        rows = zip(classifier.calibrated(scores), unfamiliar.tolist(), similar, strict=True)
        return [Answer(classifier.classes, *row) for row in rows]

    def classify(self, entries: Sequence[Entry], report: Report) -> Iterator[Answer | FileNote]:
        """An answer for each picture, in order, and a note for each file that cannot be read."""
        if not entries:
            raise VisionLabError("No files were found there.")
        preprocessing = self.classifier.blueprint.preprocessing
        frame = preprocessing.frame
        size = min(BATCH_PICTURES, max(1, BATCH_BYTES // (frame.height * frame.width * frame.channels)))
        with closing(in_threads((entry.read for entry in entries), preprocessing.read)) as results:
            for start in range(0, len(entries), size):
                report("Classifying", start, len(entries))
                batch = list(zip(entries[start : start + size], islice(results, size), strict=True))
                pictures = [result for _, result in batch if not isinstance(result, UnreadableError)]
                answers = iter(self.answers(np.stack(pictures)) if pictures else ())
                for entry, result in batch:
                    if isinstance(result, UnreadableError):
                        yield FileNote(file=entry.name, reason=str(result))
                    else:
                        yield replace(next(answers), file=entry.name)
