"""A query's ends, the plan that answers it, and a robot's progress along that plan."""
