import pandas as pd
import pytest

from tests.support.tables import save, save_layers, scattered


@pytest.fixture(scope="session")
def fitted(sdm, tmp_path_factory):
    """`run` is fitted on `env` and `soils` on tables. Aus bus lives in the east, and Cus dus in the south."""
    folder, sites = tmp_path_factory.mktemp("fitted"), scattered(200, soil=["clay", "peat", "sand", "silt"] * 50)
    east, south = sites[sites.across > 18][:25], sites[sites.down > 12][:25]
    records = pd.concat([east.assign(species="Aus bus"), south.assign(species="Cus dus")])
    common = ["--features", "l", "--cv", "none", "--no-report", "--jobs", 1, "--occurrences"]
    sdm(
        "fit",
        *common,
        save(folder / "r.csv", records),
        "--layers",
        save_layers(folder / "env"),
        "--output",
        folder / "run",
    )
    tables = [save(folder / "peat.csv", records.assign(soil="peat")), "--background", save(folder / "b.csv", sites)]
    sdm("fit", *common, *tables, "--categorical", "soil", "--output", folder / "soils")
    return folder
