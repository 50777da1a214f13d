"""Repairs of C++ and CUDA code that no longer builds on today's torch, or not on an older one."""
