"""A run's answers for pictures and for whole collections of files."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np
from torch import Tensor

from vision_core import workspace
from vision_core.activity import Report
from vision_core.data.dataset import Indices, Pixels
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

    def answer(self, picture: Pixels) -> tuple[Answer, Indices]:
        """For 1 × height × width × channels, with the most similar training pictures."""
        (answer,), (traits,) = self._look(picture)
        return answer, self.familiarity.similar(traits)

    def answers(self, pictures: Pixels) -> list[Answer]:
        return self._look(pictures)[0]

    def classify(self, entries: Sequence[Entry], report: Report) -> Iterator[Answer | FileNote]:
        """An answer for each picture, in order, and a note for each file that cannot be read."""
        if not entries:
            raise VisionLabError("No files were found there.")
        preprocessing = self.classifier.blueprint.preprocessing
        frame = preprocessing.frame
        size = min(BATCH_PICTURES, max(1, BATCH_BYTES // (frame.height * frame.width * frame.channels)))
        reading = in_threads((entry.read for entry in entries), preprocessing.read)
        # The network works on one batch while the next is read.
        with closing(reading), ThreadPoolExecutor(1) as network:
            earlier: Future[list[Answer | FileNote]] | None = None
            for start in range(0, len(entries), size):
                report("Classifying", start, len(entries))
                batch = network.submit(self._classify, entries[start : start + size], list(islice(reading, size)))
                yield from earlier.result() if earlier else ()
                earlier = batch
            yield from batch.result()

    def _classify(self, entries: Sequence[Entry], read: Sequence[Pixels | UnreadableError]) -> list[Answer | FileNote]:
        pictures = [result for result in read if not isinstance(result, UnreadableError)]
        answers = iter(self.answers(np.stack(pictures)) if pictures else ())
        return [
            FileNote(file=entry.name, reason=str(result))
            if isinstance(result, UnreadableError)
            else replace(next(answers), file=entry.name)
            for entry, result in zip(entries, read, strict=True)
        ]

    def _look(self, pictures: Pixels) -> tuple[list[Answer], Tensor]:
        classifier = self.classifier
        scores, traits = look(classifier.network, classifier.inputs(pictures))
        rows = zip(classifier.calibrated(scores), self.familiarity.unfamiliar(pictures, traits).tolist(), strict=True)
        return [Answer(classifier.classes, *row) for row in rows], traits
