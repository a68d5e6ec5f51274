"""A guide's ONNX file, and inference on the CPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from gridplan_ros.errors import GuideError
from gridplan_ros.frontier import STEPS
from gridplan_ros.guide.tile import CHANNELS
from gridplan_ros.jit import kernel

FORMAT_KEY = "gridplan_format"
FORMAT = 1
VEHICLE_FORMAT = "vehicle-1"
TILE_SIZES = (40, 64)
MAX_BYTES = 500_000_000
_PACKAGE = Path(__file__).parents[1]
SHIPPED = {file.stem: file for file in sorted(_PACKAGE.glob("guide/models/*.onnx"))}
FOR_VEHICLES = {file.stem: file for file in sorted(_PACKAGE.glob("lattice/models/*.onnx"))}


def metadata(tile_size: int) -> dict[str, str]:
    """What a guide file must state about itself."""
    return {
        FORMAT_KEY: str(FORMAT),
        "tile_size": str(tile_size),
        "inputs": ",".join(CHANNELS),
    }


def cpu_session(model: Path | bytes) -> onnxruntime.InferenceSession:
    """A session on the calling thread alone, so nothing spins against the robot's controller."""
    # The package's switch in the environment comes too late if ONNX Runtime was imported first.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


@lru_cache(8)
def _shared_session(file: Path, version: int) -> onnxruntime.InferenceSession:
    return cpu_session(file)


@contextmanager
def refusing(name: str) -> Iterator[None]:
    """Turn whatever goes wrong while a guide is opened into one GuideError."""
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors have no common base
        raise GuideError(f"cannot use the guide '{name}': {error}") from None


class GuideFile:
    """An open ONNX file of either format, by its path or a shipped one's name."""

    def __init__(self, name: str) -> None:
        shipped = SHIPPED | FOR_VEHICLES
        file = shipped.get(name) or Path(name).expanduser()
        if not file.is_file():
            raise ValueError(f"it is neither a file nor one of {', '.join([*shipped, 'none'])}")
        if file.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 1_000_000} MB")
        self._session = _shared_session(file.resolve(), file.stat().st_mtime_ns)
        self._input = self._session.get_inputs()[0].name
        self._stated = self._session.get_modelmeta().custom_metadata_map
        self.format = self._stated.get(FORMAT_KEY)

    def checked_size(self, needed: Callable[[int], dict[str, str]]) -> int:
        """The tile's size, if the file states all that is needed for it."""
        sizes = {str(size): size for size in TILE_SIZES}
        size = sizes.get(self._stated.get("tile_size"), TILE_SIZES[0])
        for key, value in needed(size).items():
            if self._stated.get(key) != value:
                wanted = " or ".join(sizes) if key == "tile_size" else value
                raise ValueError(f"its metadata has {key} = {self._stated.get(key)}, not {wanted}")
        return size

    def run(self, tile: NDArray[np.float32]) -> NDArray[np.float32]:
        """The output for a batch of this one tile."""
        return np.asarray(self._session.run(None, {self._input: tile[None]})[0], np.float32)


class Guide:
    """A network that gives the ease of each of the 8 steps out of each tile cell."""

    def __init__(self, name: str) -> None:
        with refusing(name):
            self._file = GuideFile(name)
            if self._file.format == VEHICLE_FORMAT:
                raise ValueError(
                    "it is for a vehicle, and this robot has no footprint or turning radius"
                )
            self.size = self._file.checked_size(metadata)
            self.predict(np.zeros((len(CHANNELS), self.size, self.size), np.float32))

    def predict(self, tile: NDArray[np.float32]) -> NDArray[np.float32]:
        """The ease by [step, row, column], clamped to 0 to 1 with NaN as 0."""
        output = self._file.run(tile)
        if output.shape != (1, len(STEPS), self.size, self.size):
            raise GuideError(
                f"the guide's output is {output.shape}, not {len(STEPS)} steps for each tile cell"
            )
        return _clamped(output.ravel()).reshape(output.shape[1:])


@kernel
def _clamped(values: NDArray[np.float32]) -> NDArray[np.float32]:
    clamped = np.empty_like(values)
    for k in range(len(values)):
        clamped[k] = min(values[k], np.float32(1)) if values[k] > 0 else np.float32(0)
    return clamped
