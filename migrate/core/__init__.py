"""Value types and the rule catalogue, shared by every other layer."""
