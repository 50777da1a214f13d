"""`migrate explain`: printing what the rules do."""

import click

from migrate.cli.terminal import write_text
from migrate.core.catalogue import rules, suggestion


@click.command()
@click.argument("rule", required=False)
@click.option("--markdown", is_flag=True, help="Print Markdown; with no RULE, the whole reference.")
def explain(rule: str | None, markdown: bool) -> None:
    """List the rules, or explain one with a before and an after."""
    from migrate.reports.explanation import (
        list_rules,
        rule_as_markdown,
        rule_as_text,
        rule_reference,
    )

    if rule is None:
        text = rule_reference() if markdown else list_rules()
    elif rule not in rules():
        raise click.UsageError(f"unknown rule {rule!r}; {suggestion(rule, rules())}")
    elif markdown:
        text = rule_as_markdown(rules()[rule])
    else:
        text = rule_as_text(rules()[rule])
    write_text(text)
