"""What one Python file needs to know of the others in its project."""
