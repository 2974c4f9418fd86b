"""A model as one file that works elsewhere. Its metadata holds its classes, its preprocessing and an example."""

import json
import logging
import warnings

import safetensors.torch
import torch
from torch import Tensor, nn

from vision_core.models.classifier import Classifier

# Old enough for the runtimes that people have, and the oldest that torch writes without converting.
OPSET = 18


class Answering(nn.Module):
    def __init__(self, classifier: Classifier) -> None:
        super().__init__()
        self.network, self.temperature = classifier.network, classifier.temperature

    def forward(self, pictures: Tensor) -> Tensor:
        return torch.softmax(self.network(pictures) / self.temperature, dim=1)


def as_safetensors(classifier: Classifier, example: str) -> bytes:
    whole = classifier.standalone()
    tensors = {name: tensor.contiguous() for name, tensor in whole.tensors().items()}
    return safetensors.torch.save(tensors, _notes(whole, example) | {"vision-lab": whole.blueprint.model_dump_json()})


def as_onnx(classifier: Classifier, example: str) -> bytes:
    """Resized uint8 pictures in, count × height × width × channels; calibrated probabilities out."""
    import onnx

    size = classifier.blueprint.preprocessing
    # The exporter reports on its own insides, which a user can do nothing about.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            Answering(classifier.standalone()).eval(),
            (torch.zeros(2, size.height, size.width, size.frame.channels, dtype=torch.uint8),),
            input_names=["pictures"],
            output_names=["probabilities"],
            dynamic_shapes=({0: "count"},),
            opset_version=OPSET,
            verbose=False,
        )
    assert program
    model = program.model_proto
    for node in model.graph.node:
        node.ClearField("metadata_props")  # stack traces, with this computer's paths
    onnx.helper.set_model_props(model, _notes(classifier, example))
    return bytes(model.SerializeToString())


def _notes(classifier: Classifier, example: str) -> dict[str, str]:
    preprocessing = classifier.blueprint.preprocessing.model_dump_json()
    return {"classes": json.dumps(classifier.classes), "preprocessing": preprocessing, "example": example}
