"""A guide's ONNX file, and inference on the CPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from gridplan_ros.base.frontier import STEPS
from gridplan_ros.errors import GuideError
from gridplan_ros.guide.steps import FACTS
from gridplan_ros.guide.tile import CHANNELS, rates_of
from gridplan_ros.guide.wavefront import bounded

FORMAT_KEY = "gridplan_format"
BY_CELL = "1"  # the formats of a round robot's guide
BY_STEP = "2"
VEHICLE_FORMAT = "vehicle-1"
TILE_SIZES = (40, 64)
TRIAL_STEPS = 3  # a file is run once as it is opened, so that a wrong one fails then
MAX_BYTES = 500_000_000
_PACKAGE = Path(__file__).parents[1]
SHIPPED = {file.stem: file for file in sorted(_PACKAGE.glob("guide/models/*.onnx"))}
FOR_VEHICLES = {file.stem: file for file in sorted(_PACKAGE.glob("guide/vehicle_models/*.onnx"))}


def metadata(tile_size: int, file_format: str = BY_STEP) -> dict[str, str]:
    """What a guide file must state about itself."""
    stated = {FORMAT_KEY: file_format, "tile_size": str(tile_size), "inputs": ",".join(CHANNELS)}
    return stated | {"facts": ",".join(FACTS)} if file_format == BY_STEP else stated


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
    """An open ONNX file of any format, by its path or a shipped one's name."""

    def __init__(self, name: str) -> None:
        shipped = SHIPPED | FOR_VEHICLES
        file = shipped.get(name) or Path(name).expanduser()
        if not file.is_file():
            raise ValueError(f"it is neither a file nor one of {', '.join([*shipped, 'none'])}")
        if file.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 1_000_000} MB")
        self._session = _shared_session(file.resolve(), file.stat().st_mtime_ns)
        self._inputs = [one.name for one in self._session.get_inputs()]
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
        return self.run_on(**{self._inputs[0]: tile[None]})

    def run_on(self, **inputs: NDArray[Any]) -> NDArray[np.float32]:
        """The output for those of these inputs that the file has."""
        wanted = {name: array for name, array in inputs.items() if name in self._inputs}
        return np.asarray(self._session.run(None, wanted)[0], np.float32)


class Guide:
    """A round robot's network. It is a `StepRater`."""

    def __init__(self, name: str) -> None:
        self._name = name
        with refusing(name):
            self._file = GuideFile(name)
            if self._file.format == VEHICLE_FORMAT:
                raise ValueError(
                    "it is for a vehicle, and this robot has no footprint or turning radius"
                )
            file_format = BY_CELL if self._file.format == BY_CELL else BY_STEP
            self.size = self._file.checked_size(partial(metadata, file_format=file_format))
        tile = np.zeros((len(CHANNELS), self.size, self.size), np.float32)
        facts = np.zeros((TRIAL_STEPS, len(FACTS)), np.float32)
        self.rates(tile, facts, np.zeros(2 * TRIAL_STEPS, np.int64))

    def rates(
        self, tile: NDArray[np.float32], facts: NDArray[np.float32], slots: NDArray[np.int64]
    ) -> NDArray[np.float32]:
        """See `StepRater`."""
        with refusing(self._name):
            if self._file.format == BY_CELL:
                ease = _shaped(self._file.run(tile), (1, len(STEPS), self.size, self.size))
                return rates_of(ease[0], tile).take(slots)
            rates = self._file.run_on(tile=tile[None], facts=facts, slots=slots.reshape(-1, 2))
            return bounded(_shaped(rates, (len(facts), 2)).ravel())


def is_for_round_robots(name: str) -> bool:
    """Whether a guide file is of a round robot's format. One that is must also be sound."""
    with refusing(name):
        if GuideFile(name).format not in (BY_CELL, BY_STEP):
            return False
    Guide(name)
    return True


def _shaped(output: NDArray[np.float32], shape: tuple[int, ...]) -> NDArray[np.float32]:
    if output.shape != shape:
        raise ValueError(f"its output is {output.shape}, not {shape}")
    return output
