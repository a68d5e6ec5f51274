"""What is worked out once for each map: costs, inflation and the region graph."""
