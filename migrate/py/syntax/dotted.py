"""Dotted names, such as `torch.nn.Linear`, as plain strings."""


def is_under(name: str, prefix: str) -> bool:
    """Tell whether `name` is `prefix`, or a member of it at any depth."""
    return name == prefix or name.startswith(f"{prefix}.")


def prefixes(name: str) -> list[str]:
    """Return `a`, `a.b` and `a.b.c` for the name `a.b.c`."""
    parts = name.split(".")
    return [".".join(parts[:count]) for count in range(1, len(parts) + 1)]


def joined(owner: str, member: str) -> str:
    """Return `owner.member`. Either may be empty, and `owner` may be just dots."""
    if not owner or not member or owner.endswith("."):
        return owner + member
    return f"{owner}.{member}"
