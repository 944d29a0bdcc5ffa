"""Records at sea, and the species that live on land."""

import numpy as np
import pandas as pd
import pytest

from maxent_sdm.records.land import land_species
from maxent_sdm.settings.settings import Settings
from maxent_sdm.study.columns import read_table_inputs
from maxent_sdm.study.inputs import InputOptions
from tests.support.tables import save

SPAIN, BISCAY, ATLANTIC = (-6, 38, -2, 42), (-5, 44.2, -4, 44.8), (-40, 25, -39, 26)
OFF_LANDES, NORFOLK_ISLAND = (-1.55, 44.1, -1.45, 44.4), (167.93, -29.05, 167.98, -29.01)


def places(*counts_and_boxes):
    random, pairs = np.random.default_rng(0), zip(counts_and_boxes[::2], counts_and_boxes[1::2], strict=True)
    points = np.vstack([random.uniform(box[:2], box[2:], (count, 2)) for count, box in pairs])
    return pd.DataFrame(points, columns=["lon", "lat"]).assign(species="a")


def read(tmp_path, table, role="occurrences", **options):
    settings = Settings(**{role: save(tmp_path / "r.csv", table)}, **options)
    return read_table_inputs(InputOptions.from_settings(settings)).occurrences


@pytest.mark.parametrize(
    "table, at_sea, on_land",
    [
        (places(60, SPAIN, 3, BISCAY), 3, True),
        (places(12, SPAIN, 1, ATLANTIC), 1, True),
        (places(5, SPAIN), 0, True),
        (places(5, SPAIN, 1, OFF_LANDES), 0, False),
        (places(60, SPAIN, 10, BISCAY), 0, False),
        (places(60, BISCAY, 1, ATLANTIC), 0, False),
        (places(60, OFF_LANDES, 1, BISCAY), 0, False),
        (places(40, NORFOLK_ISLAND), 0, False),
        (pd.concat([places(1, SPAIN)] * 99 + [places(3, BISCAY)]), 0, False),
    ],
    ids=["land", "outlier", "few", "few by the sea", "seabird", "marine", "coastal waters", "island", "one colony"],
)
def test_only_a_land_species_is_at_sea_by_mistake(tmp_path, table, at_sea, on_land):
    records = read(tmp_path, table)
    assert records.account.flagged("at-sea").tolist() == [False] * (len(table) - at_sea) + [True] * at_sea
    assert records.kept.sum() == len(table) - at_sea and land_species(records) == [on_land]


def test_the_sea_is_kept_when_asked_and_in_surveys_and_invented_landscapes(tmp_path):
    table = places(60, SPAIN, 1, BISCAY)
    kept = read(tmp_path, table, keep="at-sea")
    assert kept.kept.all() and land_species(kept) == [False]
    assert read(tmp_path, table.assign(presence=1), "survey").kept.all()
    invented = table.set_axis(["x", "y", "species"], axis=1).assign(heat=np.sin(range(61)))
    background = save(tmp_path / "b.csv", invented.to_csv(index=False) + "0,0,a,1\n")
    records = read(tmp_path, invented, background=background)
    assert records.kept.all() and land_species(records) == [False]
