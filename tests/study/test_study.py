"""Putting each species' training data together."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from maxent_sdm.errors import InputError
from tests.support.tables import prepared, save, scattered


@pytest.mark.parametrize("option", [{"buffer": 300}, {"thin": 50}, {"bias": "factor"}])
def test_a_species_without_usable_records_is_still_listed(tmp_path, layers, option):
    sites = pd.concat([scattered(20, species=["a", "b"] * 10), pd.DataFrame({"species": ["c"], "lon": 99, "lat": 9})])
    for source in ({"layers": layers}, {"background": save(tmp_path / "b.csv", scattered(99))}):
        study, _ = prepared(save(tmp_path / "r.csv", sites), **source, **option)
        assert (study.species[2].name, len(study.species[2].data.presences)) == ("c", 0)


def test_a_species_does_not_depend_on_which_others_are_asked_for(tmp_path, layers):
    path = save(tmp_path / "r.csv", scattered(90, species=["a/b", "a:b", "c"] * 30))
    options = {"layers": layers, "bias": "approx-factor", "thin": 200, "buffer": 400, "background_size": 50}
    among, alone = (prepared(path, species=asked, **options)[0].species[0] for asked in ([], ["A/B"]))
    assert among.folder == alone.folder != "a_b"
    for part in ("presences", "background", "target_group"):
        assert np.array_equal(getattr(among.data, part).places, getattr(alone.data, part).places)
    with pytest.raises(InputError, match=r"no species 'z'.*a/b, a:b, c"):
        prepared(path, species=["z"])


def test_folds_are_coded_alike_in_every_table(tmp_path, layers):
    path = save(tmp_path / "r.csv", scattered(3, block=[10, 2, 2]))
    background, group = (
        save(tmp_path / "b.csv", scattered(3, block=[2, None, 1])),
        save(tmp_path / "g.csv", scattered(2)),
    )
    data = (
        prepared(path, background=background, target_group=group, fold_column="block", bias="approx-factor")[0]
        .species[0]
        .data
    )
    assert data.fold_names[1:] == ("2", "10")
    assert [dict(zip(part.x, part.fold, strict=True)) for part in (data.presences, data.background)] == [
        dict(zip(scattered(3).lon, folds, strict=True)) for folds in ([2, 1, 1], [1, -1, 0])
    ]
    assert data.target_group.fold.tolist() == [-1, -1]
    assert set(prepared(path, layers=layers, fold_column="block")[0].species[0].data.background.fold) == {-1}
    with pytest.raises(InputError, match="line 3: the record has no value in the column 'block'"):
        prepared(background, layers=layers, fold_column="block")


@pytest.mark.parametrize(("species", "also"), [("Sao Joao", {"charset_normalizer"}), ("São João", set())])
def test_ordinary_tables_import_nothing_heavy(tmp_path, species, also):
    path = save(tmp_path / "r.csv", scattered(30, species=species).to_csv().encode("cp1252"))
    script = (
        "import sys; from maxent_sdm.study.study import Settings, prepare; "
        "prepare(Settings(occurrences=sys.argv[1], background=sys.argv[1])); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True)
    assert not {"pandas", "scipy", "rasterio", *also} & set(done.stdout.split())
