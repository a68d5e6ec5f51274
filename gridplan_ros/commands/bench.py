"""`gridplan bench`"""

from gridplan_benchmarks.command import run

__all__ = ["run"]
