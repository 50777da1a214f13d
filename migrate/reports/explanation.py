"""The text that explains a rule, for `migrate explain`, docs/rules.md, editors and SARIF."""

from textwrap import indent

from migrate.core.catalogue import Rule, rules
from migrate.reports.wording import join_lines

_FENCE_LANGUAGES = {"cpp": "cpp", "py": "python", "any": "python"}
_REFERENCE_HEAD = """\
# Rules

Written by `migrate explain --markdown` from the files under `rules/`.

`migrate check` runs every rule that is not opt-in. `migrate cpp`, `py` and `fix` run
those with a fix and those that report a broken build. `--extend-select` adds more.

| Rule | Fix | Finds |
|---|---|---|
"""


def list_rules() -> str:
    """Return a line for each rule: its name, whether it has a fix, and its summary."""
    name_width = max(len(name) for name in rules())
    lines = []
    for rule in _rules_in_order():
        fix = "fix" if rule.has_fix else "   "
        lines.append(f"{rule.name:{name_width}}  {fix}  {rule.text.summary}")
    return join_lines(lines)


def rule_as_text(rule: Rule) -> str:
    before = indent(rule.text.before, "    ")
    after = indent(rule.text.after, "    ")
    return f"{rule.name}: {_explain(rule, before, after)}"


def rule_as_markdown(rule: Rule) -> str:
    language = _FENCE_LANGUAGES[rule.language]
    before = f"```{language}\n{rule.text.before}```\n"
    after = f"```{language}\n{rule.text.after}```\n"
    return _explain(rule, before, after)


def rule_reference() -> str:
    """Return the text of docs/rules.md: a table of the rules, and a section for each."""
    rows = []
    sections = []
    for rule in _rules_in_order():
        fix = "yes" if rule.has_fix else ""
        rows.append(f"| [`{rule.name}`](#{rule.name}) | {fix} | {rule.text.summary} |\n")
        sections.append(f"\n## {rule.name}\n\n{rule_as_markdown(rule)}")
    return _REFERENCE_HEAD + "".join(rows) + "".join(sections)


def _rules_in_order() -> list[Rule]:
    """Return the main migrations, which `--verify` proves, and then the other rules by name."""

    def rank(rule: Rule) -> tuple[bool, str]:
        is_main = rule.is_proved and rule.is_default
        return not is_main, rule.name

    return sorted(rules().values(), key=rank)


def _explain(rule: Rule, before: str, after: str) -> str:
    """Return a rule's summary and explanation, and its example from two formatted code blocks."""
    before_label = "Before:"
    if rule.target:
        before_label = f"Before, with torch {rule.target} as the target:"
    after_label = "After the fix:" if rule.has_fix else "After, by hand:"
    paragraphs = [
        f"{rule.text.summary}\n",
        rule.text.explanation,
        f"{before_label}\n",
        before,
        f"{after_label}\n",
        after,
    ]
    return "\n".join(paragraphs)
