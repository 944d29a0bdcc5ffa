import pytest

SPECIES = "Virtual bird 1"


@pytest.fixture(scope="session")
def run(sdm, sample_data, tmp_path_factory):
    """One species of the sample data, with nearly everything that a report can show."""
    output = tmp_path_factory.mktemp("report") / "run"
    sdm(
        *("fit", "--layers", sample_data / "layers", "--occurrences", sample_data / "occurrences.csv"),
        *("--categorical", "soil", "--species", SPECIES, "--group-column", "group", "--bias", "factor"),
        *("--features", "lq", "--tune", "--select", 3, "--folds", 3, "--jackknife", "--replicates", 2),
        *("--null-models", 2, "--background-size", 1500, "--jobs", 1, "--output", output),
    )
    return output


@pytest.fixture(scope="session")
def species_folder(run):
    return run / SPECIES.replace(" ", "_")


@pytest.fixture(scope="session")
def projection(sdm, run, sample_data):
    output, warmer = run.with_name("maps"), sample_data / "warmer"
    sdm(
        *("predict", run, "--layers", sample_data / "layers", "--novelty", "--threshold", "p10", "--output", output),
        *("--scenario", f"warmer={warmer}", "--scenario", f"same={warmer}"),
    )
    return output


@pytest.fixture(scope="session")
def evaluation(sdm, run, sample_data):
    page = run.with_name("survey.html")
    sdm(
        *("evaluate", run, "--sites", sample_data / "survey.csv", "--layers", sample_data / "layers"),
        *("--report", page, "--output", page.with_suffix(".csv")),
    )
    return page


@pytest.fixture(scope="session")
def selection_bias(sdm, run, sample_data):
    output = run.with_name("bias")
    sdm(
        *("selection-bias", "--layers", sample_data / "layers", "--occurrences", sample_data / "occurrences.csv"),
        *("--categorical", "soil", "--species", SPECIES, "--features", "l", "--select", 3, "--repeats", 3),
        *("--background-size", 500, "--jobs", 1, "--output", output),
    )
    return output
