"""Dense against convolutional: the same pictures and the same training for two kinds of network."""

from typing import Annotated, Literal

from pydantic import Field

from vision_core.lessons.pictures import Pictures, Starter
from vision_core.lessons.records import Curve, Marks, Result, Seed
from vision_core.models.layers import Conv, Dense, Flatten, Layer, Pool, Relu
from vision_core.workspace import Frozen

NETWORKS: dict[str, tuple[Layer, ...]] = {
    "Dense": (Flatten(), Dense(units=32), Relu(), Dense(units=10)),
    "Convolutional": (
        *(Conv(filters=8, size=5, padding=0), Pool(), Relu()),
        *(Conv(filters=32, size=5, padding=0), Pool(size=4, stride=4), Relu()),
        *(Flatten(), Dense(units=10)),
    ),
}
MOVES = range(6)  # in pixels
TELLING_MOVE = 3


class ConvolutionSettings(Frozen):
    lesson: Literal["convolution"] = "convolution"
    starter: Starter = "mnist-starter"
    steps: Annotated[int, Field(ge=20, le=1000, multiple_of=20)] = 200
    scrambled: bool = False
    seed: Seed = 0

    def present(self, pictures: Pictures, move: int = 0) -> Pictures:
        """As the networks get them."""
        return pictures.moved(move).scrambled() if self.scrambled else pictures.moved(move)


class Rival(Frozen):
    parameters: int
    curve: Curve
    marks: tuple[Marks, ...] = ()  # on the test pictures, for each of `MOVES`


class Convolution(Result):
    settings: ConvolutionSettings
    rivals: tuple[Rival, ...] = ()  # as in `NETWORKS`

    def notes(self) -> list[str]:
        dense, conv = self.rivals
        moved = dense.marks[TELLING_MOVE], conv.marks[TELLING_MOVE]
        notes = [
            f"<b>{_winner(dense.marks[0], conv.marks[0])}:</b> convolutional {conv.marks[0]}, dense {dense.marks[0]}, "
            f"on {conv.marks[0].count:,} test pictures.",
            f"The convolutional network has <b>{conv.parameters:,}</b> parameters and the dense one "
            f"<b>{dense.parameters:,}</b>. A dense unit has a weight for every pixel; a convolution slides the same "
            "small filters over the whole picture.",
            f"With the pictures moved {TELLING_MOVE} pixels to the right, convolutional gets <b>{moved[1]}</b> and "
            f"dense <b>{moved[0]}</b>. {_winner(*moved)} there.",
        ]
        if self.settings.scrambled:
            notes.append(
                "The pixels were scrambled, the same way in every picture. A dense network has no idea which pixels "
                "are neighbours, so their order does not matter to it. A convolution is built on neighbours "
                "belonging together."
            )
        elif moved[1].beats(moved[0]):
            notes[-1] += " A filter finds its pattern anywhere, while a dense weight is tied to one place."
        return notes


def _winner(dense: Marks, conv: Marks) -> str:
    if conv.beats(dense):
        return "The convolutional network wins"
    return "The dense network wins" if dense.beats(conv) else "It is too close to call"
