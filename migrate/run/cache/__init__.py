"""The result cache: a file's result is reused for as long as nothing that it rests on changes."""
