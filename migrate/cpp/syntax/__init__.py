"""C++ text as tokens, directives, macro calls and scopes. Nothing here knows about torch."""
