"""A trained network as an ONNX file, checked against torch."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from gridplan_ros.errors import GuideError
from gridplan_ros.files import replacing
from gridplan_ros.guide.model import cpu_session

TOLERANCE = 1e-3


def export(predictor: nn.Module, examples: Tensor, file: Path, metadata: dict[str, str]) -> None:
    """Write `file` for batches of one, if ONNX Runtime agrees with torch on all the examples."""
    examples = examples.contiguous()
    traced = io.BytesIO()
    with warnings.catch_warnings():
        # The newer exporter writes the source's paths into the file, and needs another package.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            predictor,
            (examples[:1],),
            traced,  # type: ignore[arg-type]
            input_names=["tile"],
            output_names=["p"],
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(traced.getvalue())
    onnx.helper.set_model_props(model, metadata)
    data = model.SerializeToString()
    session = cpu_session(data)
    exported = np.concatenate([session.run(None, {"tile": x[None].numpy()})[0] for x in examples])
    with torch.no_grad():
        difference = np.abs(exported - predictor(examples).numpy()).max()
    if not difference < TOLERANCE:
        raise GuideError(f"{file} was not written: ONNX and torch differ by {difference:.2g}")
    with replacing(file) as partial:
        partial.write_bytes(data)
