"""Code that depends on the shape of torch's classes: their subclasses, members and bases."""
