"""Files in, results out: discovery, workers and writes."""
