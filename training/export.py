"""A trained network as an ONNX file, checked against torch."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from gridplan_ros.base.outputs import replacing
from gridplan_ros.errors import GuideError
from gridplan_ros.guide.model import cpu_session

TOLERANCE = 1e-3


def export(predictor: nn.Module, examples: Tensor, file: Path, metadata: dict[str, str]) -> None:
    """Write `file` for batches of one, if ONNX Runtime agrees with torch on all the examples."""
    batches = [{"tile": example} for example in examples.contiguous().split(1)]
    export_with_rows(predictor, batches, (), file, metadata)


class _Zeros(nn.Module):
    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.outputs = outputs

    def forward(self, tiles: Tensor) -> Tensor:
        return 0 * tiles[:, : self.outputs]


def export_zeros(
    channels: tuple[int, int], size: int, file: Path, metadata: dict[str, str]
) -> None:
    """Write a file that gives 0 for every cell. `channels` are its input's and its output's."""
    inputs, outputs = channels
    export(_Zeros(outputs), torch.rand(1, inputs, size, size), file, metadata)


def export_with_rows(
    predictor: nn.Module,
    examples: Sequence[dict[str, Tensor]],
    by_row: Sequence[str],
    file: Path,
    metadata: dict[str, str],
) -> None:
    """`export` for several inputs. Those `by_row`, and then the output, may have any length."""
    traced = io.BytesIO()
    with warnings.catch_warnings():
        # The newer exporter writes the source's paths into the file, and needs another package.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            predictor,
            tuple(examples[0].values()),
            traced,  # type: ignore[arg-type]
            input_names=list(examples[0]),
            output_names=["p"],
            dynamic_axes={name: {0: "rows"} for name in (*by_row, "p") if by_row},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(traced.getvalue())
    onnx.helper.set_model_props(model, metadata)
    data = model.SerializeToString()
    session = cpu_session(data)
    for example in examples:
        used = {one.name: example[one.name].numpy() for one in session.get_inputs()}
        with torch.no_grad():
            wanted = predictor(*example.values()).numpy()
        difference = np.abs(session.run(None, used)[0] - wanted).max()
        if not difference < TOLERANCE:
            raise GuideError(f"{file} was not written: ONNX and torch differ by {difference:.2g}")
    with replacing(file) as partial:
        partial.write_bytes(data)
