"""Paper B: Assessing an Image-to-Image Approach to Global Path Planning, at 64 x 64."""
