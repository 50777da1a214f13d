import click

from migrate.cli.terminal import write_text
from migrate.core.catalogue import rules, suggestion
from migrate.reports import explanation


@click.command()
@click.argument("rule", required=False)
@click.option("--markdown", is_flag=True, help="Print Markdown; with no RULE, the whole reference.")
def explain(rule: str | None, markdown: bool) -> None:
    """List the rules, or explain one with a before and an after."""
    if rule is None:
        write_text(explanation.reference() if markdown else explanation.listing())
    elif rule in rules():
        write_text((explanation.as_markdown if markdown else explanation.as_text)(rules()[rule]))
    else:
        raise click.UsageError(f"unknown rule {rule!r}; {suggestion(rule, rules())}")
