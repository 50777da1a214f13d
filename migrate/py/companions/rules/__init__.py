"""The rules on torchvision and torchaudio."""
