"""Finding the dispatches in a file, and the dtypes of each."""
