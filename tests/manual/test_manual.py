"""The manual is true: its commands run, its outputs are real, and its links lead somewhere."""

import re

import click
import pytest

from migrate.cli import main
from migrate.project.settings import KEYS
from tests.manual import pages
from tests.manual.pages import PAGES
from tests.manual.running import inside_a_copy_of, real_outputs, run_migrate
from tests.support import ROOT

# Each is too costly to run twice, or needs a client. The named test runs it as it is written.
RUN_ELSEWHERE = {
    "migrate verify": "integration/test_reference.py::test_verify_passes_from_an_installed_wheel",
    "migrate server": (
        "integration/test_editors.py::test_neovim_with_the_documented_lines_shows_and_fixes"
    ),
}
PLACEHOLDERS = {
    "[PATH...]": "",
    "PATH[:LINE]...": ".",
    "PATH...": ".",
    "[RULE]": "removed-api",
    "RULE": "removed-api",
    "DTYPE": "bfloat16",
    "FOLDER": ".",
    "ENV": "env",
    "X.Y": "2.16",
}
LACKS_AN_ARGUMENT = re.compile(r"Error: (Missing argument|Option '\S+' requires an argument)")


def marks_for(commands):
    if any(re.search(r"--run \S|--verify", command) for command in commands):
        return [pytest.mark.torch]
    return []


def every_session():
    for page in PAGES:
        for session in pages.sessions_in(page):
            marks = marks_for(step.command for step in session.steps if step.command)
            yield pytest.param(session, id=f"{page.name}:{session.line}", marks=marks)


def every_command():
    commands = {command for page in PAGES for command in pages.commands_in(page)}
    for command in sorted(commands):
        if command.text not in RUN_ELSEWHERE:
            name = f"{command.example}: {command.text}"
            yield pytest.param(command, id=name, marks=marks_for([command.text]))


@pytest.mark.parametrize("session", list(every_session()))
def test_the_output_is_real(session):
    """Update the pages with `python -m tests.manual.running`."""
    for step, output in zip(session.steps, real_outputs(session), strict=True):
        assert step.shown == output, f"{step.command}: run `python -m tests.manual.running`"


@pytest.mark.parametrize("command", list(every_command()))
def test_the_command_runs(command):
    """It runs on the project of the nearest `<!-- example: NAME -->` above it."""
    words = [PLACEHOLDERS.get(word, word) for word in command.text.split(" ")]
    with inside_a_copy_of(command.example):
        result = run_migrate(" ".join(words))
    is_only_named = command.is_in_a_sentence and LACKS_AN_ARGUMENT.search(result.output)
    assert result.exit_code in (0, 1) or is_only_named, result.output


@pytest.mark.parametrize("test", RUN_ELSEWHERE.values())
def test_the_test_of_a_command_that_runs_elsewhere_exists(test):
    file, name = test.split("::")
    assert f"def {name}(" in pages.read(ROOT / "tests" / file)


@pytest.mark.parametrize("name", main.commands)
def test_each_command_is_shown_in_full(name):
    shown = []
    for page in PAGES:
        shown += [each.text for each in pages.commands_in(page) if not each.is_in_a_sentence]
        for session in pages.sessions_in(page):
            shown += [step.command for step in session.steps if step.command]
    assert ["migrate", name] in [command.split()[:2] for command in shown]


def test_each_option_and_setting_is_named():
    words = set(re.findall(r"[\w-]+", "\n".join(pages.read(page) for page in PAGES)))
    for command in main.commands.values():
        for parameter in command.params:
            if isinstance(parameter, click.Option) and not parameter.hidden:
                assert words & set(parameter.opts), parameter.opts
    assert set(KEYS) <= words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_output_hides_in_a_plain_block(page):
    """Show output in a `console` block, below its command. Only one page has drawings."""
    assert pages.plain_blocks_in(page) == [] or page.name == "development.md"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    assert [link for link in pages.links_in(page) if not exists(link, page)] == []


def test_each_page_is_linked_from_another():
    linked = set()
    for page in PAGES:
        linked |= {(page.parent / link.split("#")[0]).resolve() for link in pages.links_in(page)}
    assert set(PAGES) - linked <= {ROOT / "README.md"}


def test_each_page_that_the_code_names_exists():
    links = set()
    for folder in ("migrate", "tools", "benchmarks", "scripts"):
        for path in (ROOT / folder).rglob("*"):
            if path.is_file() and path.suffix in (".py", ".toml", ".html", ".md", ".sh", ""):
                links.update(re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", pages.read(path)))
    assert links
    assert [link for link in links if not exists(link, ROOT / "README.md")] == []


def exists(link, page):
    """Tell whether a link on `page` leads to a file, and to one of its headings if it names one."""
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in pages.anchors_in(target))
