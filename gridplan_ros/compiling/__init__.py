"""Having the kernels ready before the first query."""
