"""Move a PyTorch project to AT_DISPATCH_V2 and torch.foreach without changing a result."""

__version__ = "0.1.0"
