"""Finding the files of a run, reading them, and writing them."""
