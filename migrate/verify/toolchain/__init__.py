"""Finding torch and the compilers, and running code under the Python that has torch."""
