"""The same command lines through the real jar, run to convergence. The samples are SWD, which 3.4.3 needs."""

from pathlib import Path

import numpy as np
import pytest

from tests.support.java_maxent import QUICK, column, read_asc, read_rows, results, run_jar, write_table

COMMON = "-z -a nowarnings nocache -s both_swd.csv -t soil nohinge -m 20000 -c 1e-10"


@pytest.mark.parametrize(
    "line",
    [
        "-e layers -M 500 -X 25 -J -j warm,background.csv writebackgroundpredictions fadebyclamping",
        "-e layers -M 400 replicates=3 -j warm,background.csv logistic defaultprevalence=0.3 noextrapolate",
        "-e background.csv -T test_swd.csv -E newt -N rain2 -b 2 beta_lqp=0.3 addallsamplestobackground -j warm",
        "-e layers -s with_bias.csv -X 20 debiasaverages=bias.asc",
        "-e background.csv -s names.csv -X 25",
        "-e background.csv -b 0 noquadratic -N soil",
    ],
)
def test_the_same_files_columns_splits_and_figures(sdm, layers, line):
    java, ours = Path("java"), Path("ours")
    java.mkdir(), ours.mkdir()
    cells = np.flatnonzero(layers["heat"] + layers["rain"] / 10 > 330)
    write_table(Path("with_bias.csv"), ["toad"] * len(cells), cells, layers | {"bias": read_asc("bias.asc")})
    species = ["Canis_lupus_baileyi", "Canis_rufus", "sp_10", "sp_2"]
    write_table(Path("names.csv"), np.resize(species, 120), cells[:120], layers)
    words = [*COMMON.split(), *line.split(), *QUICK]
    run_jar("MaxEnt", *words, "-o", java)
    sdm("maxent", *words, "-o", ours)
    names = sorted(path.name for path in java.iterdir() if path.is_file() and path.suffix != ".bat")
    assert sorted(path.name for path in ours.iterdir()) == names
    for name in names:
        if name.endswith(".asc"):
            np.testing.assert_allclose(read_asc(ours / name), read_asc(java / name), atol=2e-3, err_msg=name)
        elif name.endswith(".csv"):
            assert list(read_rows(ours / name)[0]) == list(read_rows(java / name)[0]), name
        if name.endswith("Predictions.csv"):
            for axis in list(read_rows(java / name)[0])[:2]:
                assert column(ours / name, axis).tolist() == column(java / name, axis).tolist(), name
    assert list(results(ours)) == list(results(java))
    for mine, theirs in zip(results(ours).values(), results(java).values(), strict=True):
        compared = [name for name in theirs if any(word in name for word in ("#", "gain", "AUC", "Entropy", "Preval"))]
        assert {name: mine[name] for name in compared} == pytest.approx({n: theirs[n] for n in compared}, abs=2e-3)


@pytest.mark.parametrize("suffix", ["asc", "bil", "grd", "mxe"])
def test_the_jar_reads_our_grids(maxent, suffix):
    """A model whose raw prediction is the exponential of our grid shows what the jar read from it."""
    expected, folder = read_asc(maxent() / "Tree_frog.asc"), maxent(suffix)
    closing = "linearPredictorNormalizer, 1.0\ndensityNormalizer, 1.0\nnumBackgroundPoints, 1\nentropy, 0.0\n"
    Path("copy.lambdas").write_text(f"Tree_frog, 1.0, 0.0, 1.0\n{closing}")
    run_jar("Project", "copy.lambdas", folder, "copy.asc", "raw")
    np.testing.assert_allclose(np.log(read_asc("copy.asc")) + 1, expected, atol=1e-5)


@pytest.mark.parametrize("suffix", ["asc", "bil"])
def test_the_jar_takes_our_grid_beside_the_layers_it_was_made_from(maxent, suffix):
    """Java wants the same corner and cell size to the last digit."""
    for path in Path("layers").iterdir():
        header = "xllcorner -180\nyllcorner -60\ncellsize 0.16666666666667"
        Path("odd", path.name).parent.mkdir(exist_ok=True)
        lines = path.read_text().splitlines()
        Path("odd", path.name).write_text("\n".join([*lines[:2], header, *lines[5:], ""]))
    Path("odd.csv").write_text("species,x,y\n" + "".join(f"toad,{k / 6 - 179.9},-59.9\n" for k in range(20)))
    folder = maxent("-s", "odd.csv", "-e", "odd", suffix)
    Path("odd/heat.asc").rename(folder / "heat.asc")
    closing = "linearPredictorNormalizer, 1.0\ndensityNormalizer, 1.0\nnumBackgroundPoints, 1\nentropy, 0.0\n"
    Path("both.lambdas").write_text(f"toad, 1.0, 0.0, 1.0\nheat, 1.0, 0.0, 300.0\n{closing}")
    run_jar("Project", "both.lambdas", folder, "both.asc", "raw")
    assert np.isfinite(read_asc("both.asc")).sum() == 1176


def test_a_table_is_projected_to_the_jars_grid_of_one_row(sdm, maxent):
    model = maxent("-x") / "Tree_frog.lambdas"
    run_jar("Project", model, "background.csv", "java.asc", "-z")
    sdm("maxent", "density.Project", model, "background.csv", "ours.asc")
    for ending in (".asc", "_clamping.asc"):
        ours, java = Path(f"ours{ending}"), Path(f"java{ending}")
        assert ours.read_text().splitlines()[:6] == java.read_text().splitlines()[:6]
        np.testing.assert_allclose(read_asc(ours), read_asc(java), atol=2e-6)
