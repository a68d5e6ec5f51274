"""A round robot's search, over regions and cells."""
