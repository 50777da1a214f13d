"""What the user typed, kept so that the summary can suggest the next command."""

import click

from migrate.core.results import Invocation

_CONTEXT_KEY = "migrate.invocation"


class RememberingCommand(click.Command):
    """A command that keeps its paths and options as they were typed, before any is converted."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Remember the paths and options as they were typed, and then parse them as usual."""
        # The parser consumes its list, and click has yet to parse the real one.
        typed_values, _, _ = self.make_parser(ctx).parse_args(list(args))
        options = []
        for parameter in self.params:
            if isinstance(parameter, click.Option):
                options += _flags_and_values(parameter, typed_values.get(parameter.name or ""))
        paths = typed_values.get("paths")
        if not isinstance(paths, tuple):  # none was given
            paths = ()
        ctx.meta[_CONTEXT_KEY] = Invocation(self.name or "", paths, tuple(options))
        return super().parse_args(ctx, args)


def current_invocation() -> Invocation:
    """Return the command line of the command that is running, if that remembers it."""
    invocation: Invocation = click.get_current_context().meta.get(_CONTEXT_KEY, Invocation())
    return invocation


def _flags_and_values(option: click.Option, typed: object) -> list[tuple[str, str | None]]:
    """Return the option's long flag once for each time it counts, with its value or None."""
    flag = max(option.opts, key=len)
    if typed is True:
        return [(flag, None)]
    if typed is False:
        return [(option.secondary_opts[0], None)]  # such as --no-unsafe-fixes
    if isinstance(typed, str):
        return [(flag, typed)]
    if isinstance(typed, list):
        return [(flag, value) for value in typed]
    return []
