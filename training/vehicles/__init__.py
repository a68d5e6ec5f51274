"""The networks that rate a vehicle's moves."""
