"""The lines between the server and the lesson worker."""

from typing import Annotated, Any

from pydantic import Field

from vision_core.lessons.adding import AddingSettings
from vision_core.lessons.convolution import ConvolutionSettings
from vision_core.lessons.giveaway import GiveawaySettings
from vision_core.lessons.memorising import MemorisingSettings
from vision_core.lessons.rates import RatesSettings
from vision_core.lessons.sine import SineSettings
from vision_core.workspace import Frozen

Settings = Annotated[
    AddingSettings | SineSettings | RatesSettings | ConvolutionSettings | MemorisingSettings | GiveawaySettings,
    Field(discriminator="lesson"),
]


class Request(Frozen):
    number: int
    settings: Settings | None  # None calls it off


class Reply(Frozen):
    number: int
    result: dict[str, Any] | None  # None if it failed
