"""Bytes in, bytes and findings out. Nothing here touches the disk."""
