"""The two searches, and what they share: freeing the ends, and explaining a failure."""
