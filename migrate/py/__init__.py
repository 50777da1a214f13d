"""Python: names, call shapes, and the rules that read them."""
