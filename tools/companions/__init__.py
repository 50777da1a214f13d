"""Reads what each release of torchvision and torchaudio has, and tabulates what has gone.

The wheels' sources are parsed, and never imported. scripts/read-companions runs this.
"""
