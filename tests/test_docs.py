import csv
import re
import shlex
import subprocess
from pathlib import Path

import click
import pytest

import maxent_sdm
from maxent_sdm.analysis.concerns import CONCERNS
from maxent_sdm.cli.main import sdm as command

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL)


@pytest.fixture
def in_a_clone(tmp_path, sample_data, monkeypatch):
    (tmp_path / "sample_data").symlink_to(sample_data)
    monkeypatch.chdir(tmp_path)


def holds_row(printed, shown):
    """Whether a printed CSV table has this row of the tutorial, to the digits that the tutorial shows."""
    header = next(iter(shown))
    lines = printed.splitlines()
    start = next(number for number, line in enumerate(lines) if set(shown) <= set(line.split(",")))
    rows = [row for row in csv.DictReader(lines[start:]) if row[header] == shown[header]]
    return any(all(rounded(row[name], cell) == cell for name, cell in shown.items()) for row in rows)


def rounded(value, like):
    return f"{float(value):.{len(like.partition('.')[2])}f}" if like[0].isdigit() else value


def run_commands(sdm, commands):
    """Run a block of shell commands, and return what the last `sdm` printed."""
    for line in commands.replace("\\\n", " ").splitlines():
        if line.startswith("sdm "):
            printed = sdm(*shlex.split(line)[1:]).stdout
        else:
            subprocess.run(line, shell=True, check=True)
    return printed


def test_the_tutorial_runs_and_prints_what_it_shows(sdm, in_a_clone):
    tutorial, checked = text("docs/tutorial.md"), 0
    for commands, shown in re.findall(r"```sh\n(.*?)```\n(?:```text\n(.*?)```)?", tutorial, re.DOTALL):
        printed = run_commands(sdm, commands)
        table = [re.split(r"  +", line) for line in shown.splitlines()]
        for row in table[1:]:
            assert holds_row(printed, dict(zip(table[0], row, strict=True))), printed
            checked += 1
    named = re.findall(r"`(tutorial/\S+)`", tutorial)
    assert checked > 5 and len(named) > 2
    assert [name for name in named if not Path(name).exists()] == []


def test_the_python_examples_run(in_a_clone):
    names = {}
    for block in blocks("docs/python.md", "python"):
        exec(block, names)
    assert names["scores"].auc.mean() > 0.7
    assert names["search"].best_score_ > 0.7


def test_the_dated_example_runs_and_maps_every_year(sdm, in_a_clone):
    (simulation,), (commands,) = blocks("docs/dates.md", "python"), blocks("docs/dates.md", "sh")
    exec(simulation, {})
    areas = csv.DictReader(run_commands(sdm, commands).splitlines())
    years = sorted(folder.name for folder in Path("years").iterdir())
    assert len(years) > 1 and [row["scenario"] for row in areas] == years


def test_every_public_name_is_documented():
    assert [name for name in maxent_sdm.__all__ if f"`{name}" not in text("docs/python.md")] == []


def test_every_concern_is_documented():
    assert [code for code in CONCERNS if f"`{code}`" not in text("docs/validation.md")] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text("README.md")] == []


def forms_of_every_option():
    context = click.Context(command)
    return [
        [*option.opts, *option.secondary_opts]
        for name in command.list_commands(context)
        for option in command.get_command(context, name).params
        if isinstance(option, click.Option)
    ]


def test_every_option_is_documented():
    docs = " ".join(map(text, PAGES))
    assert [forms for forms in forms_of_every_option() if not any(form in docs for form in forms)] == []


def test_the_changelog_names_only_options_that_exist():
    named = set(re.findall(r"--[a-z][a-z-]*", text("CHANGELOG.md")))
    assert named and named - {form for forms in forms_of_every_option() for form in forms} == set()


def test_the_guide_for_contributors_names_only_files_that_exist():
    named = re.findall(r"`([a-z_]+/[a-z_/]+\.(?:py|html))`", text("docs/contributing.md"))
    assert named and [name for name in named if not (ROOT / "maxent_sdm" / name).exists()] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [name for name in re.findall(r'<img src="(.*?)"', text(page)) if not (page.parent / name).exists()] == []
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(path), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


@pytest.mark.parametrize("name", ["predict", "evaluate", "compare", "export"])
def test_help_lists_only_options_under_its_headings(sdm, name):
    entries = re.findall(r"^  (\S+)", sdm(name, "--help").stdout.partition("Start with these:")[2], re.MULTILINE)
    assert entries and [entry for entry in entries if not entry.startswith("-")] == []
