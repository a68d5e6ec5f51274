"""Paper A: Attention-Guided Path Planning, on 40 x 40 random grids."""
