"""C++ and CUDA: tokens, directives, macro calls, and the rules that read them."""
