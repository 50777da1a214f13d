"""The rules for build files, one to a module. Each has a namesake that reads setup.py."""
