import io

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import save, scattered


def sections(text):
    parts = (part.partition("\n") for part in text.split("\n\n"))
    return {title.split()[0]: pd.read_csv(io.StringIO(table)) for title, _, table in parts}


def test_check_describes_records_alone(sdm, tmp_path):
    path = save(tmp_path / "r.csv", scattered(13, taxon=["a"] * 12 + ["b"]).to_csv(index=False) + ",,1,1,a\n")
    found = sections(sdm("check", "--occurrences", path, "--output", tmp_path / "fates.csv").stdout)
    assert list(found) == ["Columns", "Records", "Species", "Flags", "Needs"]
    assert found["Columns"].column.tolist() == ["lon", "lat", "taxon"]
    assert found["Records"][["status", "rows"]].to_numpy().tolist() == [["kept", 13], ["no-coordinates", 1]]
    assert found["Species"].outlook.tolist() == ["few records", "too few records to fit"]
    assert len(pd.read_csv(tmp_path / "fates.csv")) == 14
    assert (
        "a cannot be fitted: It makes up 92%"
        in sdm("check", "--occurrences", path, "--bias", "approx-factor", "--buffer", 9).stderr
    )
    assert "--overwrite" in sdm("check", "--occurrences", path, "--output", tmp_path / "fates.csv", exits=2).stderr
    assert "also an input" in sdm("check", "--occurrences", path, "--output", path, "--overwrite", exits=2).stderr


def test_check_lists_correlations_strongest_first(sdm, tmp_path):
    sites = scattered(99).assign(slope=lambda table: table.down**2 - 9 * table.across)
    path = save(tmp_path / "r.csv", sites)
    pairs = sections(sdm("check", "--occurrences", path, "--background", path, "--verbose").stdout)["Correlations"]
    assert pairs.r.tolist() == pytest.approx([sites[a].corr(sites[b]) for a, b, _ in pairs.to_numpy()])
    assert len(pairs) == 3 and (np.diff(pairs.r.abs()) < 0).all()
    found = sections(sdm("check", "--occurrences", path, "--background", path).stdout)
    assert found["Correlations"].r.tolist() == [r for r in pairs.r if abs(r) >= 0.7] == [pairs.r[0]]
    assert "--max-correlation" in found["Needs"].finding.iloc[-1]


def test_check_shows_the_flags_and_ends_with_what_needs_attention(sdm, tmp_path):
    path = save(tmp_path / "r.csv", scattered(40, species="a", basisOfRecord=["FOSSIL_SPECIMEN"] * 3 + [""] * 37))
    done = sdm("check", "--occurrences", path)
    found = sections(done.stdout)
    assert found["Flags"].set_index("flag").loc["fossil", ["rows", "kept"]].tolist() == [3, 0]
    assert list(found) == ["Columns", "Records", "Species", "Flags", "Needs"]
    assert found["Needs"].finding.tolist() == ["Nothing."] and "--keep fossil" in done.stderr
    assert sections(sdm("check", "--occurrences", path, "--no-clean").stdout)["Flags"].kept[0] == 3


def test_check_reads_as_fit_does(sdm, tmp_path, layers):
    path = save(tmp_path / "r.csv", pd.concat([scattered(30), scattered(5)]))
    inputs = ["--occurrences", path, "--layers", layers, "--thin", 150]
    found = sections(sdm("check", *inputs, "--output", tmp_path / "fates.csv").stdout)
    assert found["Variables"][["variable", "high"]].to_numpy().tolist() == [["across", 28], ["down", 19]]
    sdm("fit", *inputs, "--cv", "none", "--no-report", "--no-map", "--output", tmp_path / "run")
    fates = pd.read_csv(tmp_path / "fates.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "run/records.csv")[fates.columns], fates)
    sdm("check", "--config", tmp_path / "run/settings.toml", "--output", tmp_path / "again.csv")
    assert (tmp_path / "fates.csv").read_text() == (tmp_path / "again.csv").read_text()
    assert "--target-group" in sdm("check", *inputs, "--bias", "approx-factor").stderr
