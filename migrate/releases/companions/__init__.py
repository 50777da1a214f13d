"""torchvision and torchaudio, of which each release goes with one release of torch."""
