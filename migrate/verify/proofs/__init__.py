"""`--verify`: proof that a run's rewrites of the user's files change nothing."""
