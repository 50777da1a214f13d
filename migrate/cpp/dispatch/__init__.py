"""torch's dispatch macros, which run one body with the C++ type of a tensor's dtype.

`model/macros.py` describes their kinds: legacy, staying, V2, header-only, and switches.
"""
