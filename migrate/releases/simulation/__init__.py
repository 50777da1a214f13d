"""How each torch release would answer the checks that Python code makes of it.

A "guard" is such a check around other code, like `if hasattr(torch, "compile"):`. This package
knows no syntax: its caller walks the code, and asks here what each name and operation gives.
"""
