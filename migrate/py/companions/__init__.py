"""Uses of torch's companions, torchvision and torchaudio, whose release goes with torch's."""
