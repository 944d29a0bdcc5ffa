"""Hand-made models whose predictions a test can work out for itself."""

from dataclasses import replace

import numpy as np

from maxent_sdm.data.names import folder_names
from maxent_sdm.data.sites import Variable
from maxent_sdm.features.terms import Term
from maxent_sdm.layers.stack import open_layers
from maxent_sdm.model.exponent import Exponent
from maxent_sdm.model.model import FitSummary, Member, Model, Profile
from maxent_sdm.model.scales import Calibration
from maxent_sdm.store.model_file import write_model
from tests.support.rasters import placed, write_raster

TRAINED = {"heat": np.linspace(0, 20, 101), "rain": np.linspace(100, 500, 101), "soil": np.array([1.0, 2.0, 4.0])}
CALIBRATION = Calibration(8.0, 6.0, 1000)
EQUAL_AREA = {"crs": "EPSG:3035", "transform": placed(4e6, 3e6, 2000)}  # 4 km² a cell


def model_of(species="Sloth", slope=3.0, names=tuple(TRAINED)):
    """Its exponent is slope × heat / 20, plus 0.5 on soil 2. `rain` has no weight."""
    terms = (Term("linear", "heat", 0, 20, slope), Term("indicator", "soil", 2, 2, 0.5))
    ranges = {name: (TRAINED[name][0], TRAINED[name][-1]) for name in names if name != "soil"}
    return Model(
        species,
        tuple(Variable(name, name == "soil") for name in names),
        (Member(Exponent(terms, ranges), CALIBRATION),),
        CALIBRATION,
        FitSummary(50, 1000, "none", "linear", 1.0, 1.0, 1.0, 5, 0.0, True),
        thresholds={"mtp": 0.3, "p10": 1.0, "max-sss": 1.5, "equal-ss": 1.6},
        profiles={name: Profile.of(TRAINED[name], name == "soil") for name in names},
    )


def uncertain_model(slopes):
    """An ensemble of these slopes, which also serve as its bootstrap replicates."""
    parts = tuple(model_of(slope=slope) for slope in slopes)
    members = tuple(replace(part.members[0], share=1 / len(parts)) for part in parts)
    return replace(parts[0], members=members, replicates=parts)


def exponent_of(layers, slope=3.0, clamp=True):
    heat = layers["heat"].clip(0, 20) if clamp else layers["heat"]
    return slope * heat / 20 + 0.5 * (layers["soil"] == 2) + 0 * sum(layers.values())


def cloglog_of(layers, slope=3.0, clamp=True):
    return 1 - np.exp(-np.exp(exponent_of(layers, slope, clamp) - 2))


def as_range(layers, slope=3.0, least=1.0):
    exponent = exponent_of(layers, slope)
    return np.where(np.isnan(exponent), np.nan, exponent >= least)


def save_run(folder, *models):
    folders = folder_names(model.species for model in models)
    for model in models:
        write_model(folder / folders[model.species] / "model.json", model)
    return folder


def landscape(height=20, width=30):
    """Inside the training range, with a different gap in each layer."""
    random = np.random.default_rng(0)
    layers = {
        "heat": random.integers(0, 81, (height, width)) / 4,
        "rain": random.integers(100, 501, (height, width)).astype(float),
        "soil": random.choice(TRAINED["soil"], (height, width)),
    }
    layers["heat"][: height // 2, : width // 3] = layers["rain"][-1] = layers["soil"][:, -1] = np.nan
    return layers


NOW = landscape()


def stack_of(folder, layers, **profile):
    for name, values in layers.items():
        write_raster(folder / f"{name}.tif", values, transform=placed(size=0.01), **profile)
    return open_layers(folder)
