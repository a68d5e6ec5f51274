"""The search for vehicles: robots whose heading matters, for their shape or their steering."""
