"""The Python that comes with an export, and goes from a picture file to a label.

The ONNX example carries the app's reader, cut from the app's source, so there is no second copy to drift.
No name of the user's is in either example: those are in the model's file.
"""

import ast
import inspect
from collections.abc import Iterator
from string import Template

from vision_core import errors
from vision_core.data import limits, pictures
from vision_core.models import ink
from vision_core.models.blueprint import Preprocessing

TORCH_EXAMPLE = '''"""Name pictures with a model from Vision Lab, which must be installed.

python example.py MODEL.safetensors PICTURE...
"""

import sys

import vision_core

model = vision_core.load_model(sys.argv[1])
for file in sys.argv[2:]:
    label, probabilities = model.predict(file)
    print(label)
'''

ONNX_EXAMPLE = Template('''"""Name pictures with a model from Vision Lab, which need not be installed.

pip install onnxruntime numpy pillow pillow-heif$packages
python example.py MODEL.onnx PICTURE...
"""

import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime would report its use to Microsoft
import onnxruntime


def predict(model, file):
    """A picture file's label, and the probability of each class."""
    notes = model.get_modelmeta().custom_metadata_map
    classes = json.loads(notes["classes"])
    how = json.loads(notes["preprocessing"], object_hook=lambda fields: SimpleNamespace(**fields))
    picture = $read
    pictures = resize_all(picture[None], how.height, how.width)
    probabilities = model.run(None, {"pictures": pictures})[0][0]
    return classes[probabilities.argmax()], dict(zip(classes, probabilities.tolist()))


def main():
    model = onnxruntime.InferenceSession(sys.argv[1])
    for file in sys.argv[2:]:
        label, probabilities = predict(model, file)
        print(label)


# The rest is Vision Lab's own reader of pictures, so that this gives the answers that the app gives.
$imports

Frame = Ink = SimpleNamespace
Pixels = np.ndarray
$reader


if __name__ == "__main__":
    main()
''')
STAND_INS = {"Frame", "Ink", "Pixels"}


def onnx_example(preprocessing: Preprocessing) -> str:
    if preprocessing.ink:
        read, packages = "read_mark(Path(file).read_bytes(), how.frame, how.ink)", " scipy"
    else:
        read, packages = "read_picture(Path(file).read_bytes(), how.frame)[0]", ""
    imports, reader = _source_of({read.partition("(")[0], "resize_all"})
    return ONNX_EXAMPLE.substitute(read=read, packages=packages, imports=imports, reader=reader)


def _source_of(wanted: set[str]) -> tuple[str, str]:
    """The imports and the definitions that these names need."""
    statements = list(_statements())
    kept: set[ast.stmt] = set()
    # A statement that defines no name sets Pillow up, and is always kept.
    while more := {node for node, _ in statements if not _defined(node) or _defined(node) & wanted} - kept:
        kept |= more
        used = {name.id for node in more for name in ast.walk(node) if isinstance(name, ast.Name)}
        wanted = wanted | used - STAND_INS
    imports, definitions = [], ""
    for node, text in statements:
        if node in kept and isinstance(node, ast.Import | ast.ImportFrom):
            imports.append(text)
        elif node in kept:
            definitions += f"\n\n{text}\n\n\n" if isinstance(node, ast.FunctionDef | ast.ClassDef) else f"{text}\n"
    return "\n".join(dict.fromkeys(imports)), definitions.replace("\n" * 5, "\n" * 3).rstrip()


def _statements() -> Iterator[tuple[ast.stmt, str]]:
    for module in (errors, limits, pictures, ink):
        source = inspect.getsource(module)
        lines = source.splitlines()
        for node in ast.parse(source).body[1:]:  # after the docstring
            if not (isinstance(node, ast.ImportFrom) and str(node.module).startswith("vision_core")):
                first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
                yield node, "\n".join(lines[first - 1 : node.end_lineno])


def _defined(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name for alias in node.names}
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)}
