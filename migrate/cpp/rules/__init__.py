"""One module per C++ rule, named as its file under rules/."""
