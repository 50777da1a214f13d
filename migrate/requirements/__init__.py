"""What a project declares about torch, in each format that people write it in."""
