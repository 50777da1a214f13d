"""What the project around a file says: settings, the target torch, headers."""
