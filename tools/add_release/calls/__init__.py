"""What a release's functions take, and what they give."""
