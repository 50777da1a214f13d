"""What torch needs of the hardware under it, and what a vendor adds to it."""
