"""The data that the review page shows."""
