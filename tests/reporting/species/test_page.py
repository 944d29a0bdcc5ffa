"""The pages of `sdm fit`, against the run's own files."""

import errno
import json

import pandas as pd
import pytest

from maxent_sdm.commands import report as reports
from tests.support.pages import Page, page_of, report_of
from tests.support.training import training, write_tables

QUICK = ("--cv", "none", "--features", "l", "--jobs", 1)


def test_a_corrected_models_training_auc_is_not_said_to_flatter_it(species_folder, tmp_path):
    page = Page(species_folder / "report.html")
    assert "even below 0.5" in page.text and "Training scores are too optimistic" not in page.text
    plain = page_of(report_of(training()), tmp_path)
    assert "Training scores are too optimistic" in plain.text and "even below 0.5" not in plain.text


def test_held_out_scores_lead_and_name_their_reference(run, species_folder):
    text, row = Page(species_folder / "report.html").check().text, pd.read_csv(run / "summary.csv").iloc[0]
    order = [
        "not a probability of presence",
        f"AUC {row.cv_auc:.2f} ± {row.cv_auc_sd:.2f}",
        "The comparison sites were the background weighted by sampling effort",
        f"AUC of {row.train_auc:.3f} against the uniform background",
        "These effects are likely to be inflated",
        "Response curves",
        "What the correction changed",
        "We modelled",
        "ODMAP",
    ]
    assert [text.index(each) for each in order] == sorted(text.index(each) for each in order)


def test_page_has_the_checksums_and_the_dropped_records(run, species_folder):
    page, records = Page(species_folder / "report.html"), pd.read_csv(run / "records.csv")
    assert all(checksum in page.text for checksum in json.loads((run / "run.json").read_text())["inputs"].values())
    assert page.row("duplicate")[1] == str((records.status == "duplicate").sum())
    assert "matplotlib" in page.text and "sdm fit --config settings.toml" in page.text


@pytest.fixture
def three_species(tmp_path):
    """The options of a run with two species that can be fitted, and one with a single record."""
    options = write_tables(tmp_path, ("<i>alpha</i> #1", "beta"), presences=12, background=100)
    records = pd.read_csv(tmp_path / "records.csv")
    pd.concat([records, records[:1].assign(species="lonely")]).to_csv(tmp_path / "records.csv", index=False)
    return ("fit", *options, *QUICK, "--variables", "heat,soil", "--output", tmp_path / "run")


def test_index_links_every_page_and_a_failed_one_costs_nothing_else(sdm, three_species, tmp_path, monkeypatch):
    def fail_for_beta(report, *others, **options):
        if report.result.species == "beta":
            raise ValueError("no ink")
        write(report, *others, **options)

    write, run = reports.write_species_report, tmp_path / "run"
    monkeypatch.setattr(reports, "write_species_report", fail_for_beta)
    assert "The report of beta could not be made (ValueError: no ink)" in sdm(*three_species, exits=1).stderr
    index = Page(run / "report.html").check()
    assert (run / "beta/model.json").is_file() and "no ink" in (run / "run.json").read_text()
    assert "Its report could not be made" in index.text and "i" not in index.tags
    assert index.row("lonely")[:3] == ["lonely", "skipped", "1"] and "needs 2" in index.row("lonely")[3]
    (first,) = {run / link for link in index.links if not link.startswith("#")}
    written = first.stat().st_mtime_ns

    monkeypatch.undo()
    sdm(*three_species, "--resume")
    assert first.stat().st_mtime_ns == written
    assert "beta/report.html" in Page(run / "report.html").links and (run / "beta/report.html").is_file()


def test_a_full_disk_stops_the_run(sdm, three_species, monkeypatch):
    def fill_disk(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device", "report.html")

    monkeypatch.setattr(reports, "write_species_report", fill_disk)
    assert "No space left" in sdm(*three_species, exits=1).stderr
