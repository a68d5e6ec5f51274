"""What is done for each query: placing its ends, searching and smoothing."""
