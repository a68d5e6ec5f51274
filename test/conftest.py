import os
import sys
from types import SimpleNamespace
from typing import Any

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", 150)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def block_means() -> Any:
    """A network that gives a picture's features, and has no weights."""
    from torch import nn

    return nn.Sequential(nn.AdaptiveAvgPool2d(8), nn.Flatten())


@pytest.fixture(autouse=True)
def inception(monkeypatch: pytest.MonkeyPatch) -> None:
    """Paper B's InceptionV3 is a download, so only with_downloads.py uses the real one."""
    stand_in = SimpleNamespace(Inception=block_means)
    monkeypatch.setitem(sys.modules, "gridplan_training.paper_b.inception", stand_in)
