"""What a map's cells may hold, and how many there may be."""

from gridplan_ros.errors import MapError

MAX_CELLS = 120_000_000
MAX_SIDE = 50_000
UNKNOWN_OCCUPANCY = -1
OCCUPIED = 100


def check_size(width: int, height: int) -> None:
    """Refuse an empty or oversized map, before anything of its size is allocated."""
    if width < 1 or height < 1:
        raise MapError(f"the map is empty: {width} x {height} cells")
    if width * height > MAX_CELLS or max(width, height) > MAX_SIDE:
        raise MapError(
            f"the map is too large: {width} x {height} cells, where the limit is "
            f"{MAX_CELLS:,} cells and {MAX_SIDE:,} a side"
        )
