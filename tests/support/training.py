"""Small simulated training sets."""

import numpy as np
import pandas as pd

from maxent_sdm.data.sites import Sites, TrainingData, Variable


def landscape(random, count=400, decimals=2):
    values = {
        "heat": random.normal(15, 5, count).round(decimals),
        "rain": random.gamma(3, 300, count).round(0),
        "noise": random.uniform(-1, 1, count).round(decimals),
        "soil": random.integers(0, 4, count).astype(float),
    }
    return Sites(random.uniform(10, 20, count), random.uniform(40, 50, count), values, effort=effort_of(values))


def effort_of(values):
    return np.exp(values["rain"] / 600)


def suitability_of(values):
    return np.exp(-(((values["heat"] - 19) / 4) ** 2) / 2 + 0.8 * (values["soil"] == 2))


def draw(sites, weights, count, random):
    return sites.take(random.choice(len(sites), count, p=weights / weights.sum()))


def training(seed=0, presences=60, background=400, decimals=2):
    """A species that likes warmth and one soil, recorded by people who like rain."""
    random = np.random.default_rng(seed)
    everywhere = landscape(random, 20 * background, decimals)
    seen = draw(everywhere, suitability_of(everywhere.values) * everywhere.effort, presences, random)
    group = draw(everywhere, everywhere.effort, background, random)
    variables = tuple(Variable(name, name == "soil") for name in sorted(everywhere.values))
    return TrainingData(variables, seen, everywhere.take(np.arange(background)), group)


def frame(sites, **columns):
    return pd.DataFrame({**columns, "lon": sites.x, "lat": sites.y, **sites.values})


def write_tables(folder, species=("alpha",), presences=60, background=400):
    """The options of a table-only run on simulated species."""
    folder.mkdir(parents=True, exist_ok=True)
    records = [
        frame(training(seed, presences, background).presences, species=name) for seed, name in enumerate(species)
    ]
    pd.concat(records).to_csv(folder / "records.csv", index=False)
    data = training(0, presences, background)
    frame(data.background).to_csv(folder / "background.csv", index=False)
    frame(data.target_group).to_csv(folder / "group.csv", index=False)
    return ["--occurrences", folder / "records.csv", "--background", folder / "background.csv", "--categorical", "soil"]
