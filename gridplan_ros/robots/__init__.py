"""The robots' bodies, and whether they fit along a path."""
