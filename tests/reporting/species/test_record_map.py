import pandas as pd

from maxent_sdm.reporting.species.record_map import record_map
from tests.support.tables import prepared, save, scattered


def test_the_report_maps_each_record_under_its_reason(sdm, tmp_path, layers):
    sites = scattered(30, species="a", country="", isfossil=0)
    sites.loc[0, "isfossil"], sites.loc[1, "lon"], sites.loc[2, ["lon", "lat", "country"]] = 1, -71, [55, -9, "Brazil"]
    path = save(tmp_path / "r.csv", pd.concat([sites, sites[-1:]]))
    quick = ["--cv", "none", "--features", "l", "--figure-format", "svg", "--jobs", 1]
    sdm("fit", "--occurrences", path, "--layers", layers, "--keep", "fossil", *quick, "--output", tmp_path / "run")
    drawn = pd.read_csv(tmp_path / "run/a/figures/records.csv", index_col="row").sort_index()
    assert drawn.reason.tolist() == ["fossil", "off-grid", "flipped"] + ["kept"] * 27
    assert drawn.used.tolist()[:4] == [True, False, False, True] and drawn.x[3] == 55
    eoo = pd.read_csv(tmp_path / "run/summary.csv").eoo_km2[0]
    assert f"extent of occurrence is {eoo:,.0f} km²" in (tmp_path / "run/a/report.html").read_text()


def test_sound_records_need_no_map(tmp_path):
    sites = scattered(30).eval("lon = lon + across / 1013")  # or they would all look rounded
    study, _ = prepared(save(tmp_path / "r.csv", pd.concat([sites] * 2)))
    assert record_map(study.species[0].overview, on_earth=True) is None
