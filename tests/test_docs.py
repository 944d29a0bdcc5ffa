import re
import shlex
import subprocess
from pathlib import Path

import click
import pandas as pd
import pytest

import maxent_sdm
from maxent_sdm.cli.main import sdm as command
from maxent_sdm.evaluation.concerns import CONCERNS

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


def test_the_tutorial_runs_and_gives_what_it_says(sdm, in_a_clone):
    for line in "".join(blocks("docs/tutorial.md", "sh")).replace("\\\n", " ").splitlines():
        if line.startswith("sdm "):
            sdm(*shlex.split(line)[1:])
        else:
            subprocess.run(line, shell=True, check=True)
    named = re.findall(r"`(tutorial/\S+)`", text("docs/tutorial.md"))
    named += [f"tutorial/future/{name}" for name in re.findall(r"^\| `(\S+)`", text("docs/tutorial.md"), re.MULTILINE)]
    assert len(named) > 5
    assert [name for name in named if not Path(name).exists()] == []
    today, futures = (pd.read_csv(f"tutorial/future/{name}.csv") for name in ("areas", "area_groups"))
    said = [int(each.replace(",", "")) for each in re.findall(r"([\d,]+) km²", text("docs/tutorial.md"))]
    assert said == pytest.approx([today.area_km2[0], *futures.mean_km2], abs=1000)


def test_the_python_examples_run(in_a_clone):
    names = {}
    for block in blocks("docs/python.md", "python"):
        exec(block, names)
    assert names["scores"].auc.mean() > 0.7
    assert names["search"].best_score_ > 0.7


def test_every_public_name_is_documented():
    assert [name for name in maxent_sdm.__all__ if f"`{name}" not in text("docs/python.md")] == []


def test_every_concern_is_documented():
    assert [code for code in CONCERNS if f"`{code}`" not in text("docs/validation.md")] == []


def test_every_option_is_documented():
    context, docs = click.Context(command), " ".join(map(text, PAGES))
    commands = [command.get_command(context, name) for name in command.list_commands(context)]
    flags = [
        [*option.opts, *option.secondary_opts]
        for each in commands
        for option in each.params
        if isinstance(option, click.Option)
    ]
    assert [forms for forms in flags if not any(form in docs for form in forms)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(path), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
