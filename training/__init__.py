"""Training for the shipped guides and the two papers. Installed as `gridplan_training`."""
