"""The bias correction: choosing one when no option asks for it, and setting bias variables apart."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.sites import Sites, Variable
from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.evaluation.collinearity import correlated_pairs, correlations
from maxent_sdm.evaluation.metrics import Shares
from maxent_sdm.layers.names import as_spelled
from maxent_sdm.records.records import Records
from maxent_sdm.study.inputs import Inputs

FEWEST_SPECIES, FEWEST_SITES = 10, 400
LEAST_EXPLAINED = 0.25
"""Of some variable's variance. The NCEAS regions have 33% to 51%, and simulated species of one niche 6% to 14%."""
_FEWEST_RECORDS = 5  # of a species that counts
_LARGEST_SHARE = 0.5
_NEARLY_THE_SAME = 0.9


def choose_bias(records: Records, continuous: list[str]) -> str:
    """approx-factor if the table's species together show where people looked, and otherwise none.

    They do if they are many and prefer different conditions. Species of one niche would be corrected for that niche.
    """
    by_species = zip(records.table.species.names, records.rows_by_species(), strict=True)
    sites = [records.sites(records.distinct(rows, name)) for name, rows in by_species if len(rows)]
    sizes = np.array([len(one) for one in sites])
    count = int(np.count_nonzero(sizes >= _FEWEST_RECORDS))
    if count < FEWEST_SPECIES:
        return _uncorrected("", "If some areas were searched more, give --target-group the records of similar species.")
    places = len(np.unique(np.concatenate([one.places for one in sites])))
    way_out = "Give --target-group the records of more species, or --bias approx-factor to use these."
    if places < FEWEST_SITES:
        return _uncorrected(f", since {places} sites are too few to show where people looked", way_out)
    if sizes.max() > _LARGEST_SHARE * sizes.sum():
        return _uncorrected(", since most of the records are of one species", way_out)
    if max((explained_variance(sites, name) for name in continuous), default=0) < LEAST_EXPLAINED:
        return _uncorrected(", since the species live in much the same conditions", way_out)
    notices.decide(
        f"Sampling bias was corrected with the {places:,} sites of all {len(sites):,} species as the target group, "
        "since their niches differ enough to show where people looked.",
        "--bias none turns that off.",
        "bias-chosen",
    )
    return "approx-factor"


def _uncorrected(reason: str, way_out: str) -> str:
    notices.decide(f"Sampling bias was not corrected{reason}.", way_out, "bias-chosen")
    return "none"


def explained_variance(species: list[Sites], name: str) -> float:
    """The share of a variable's variance that lies between species, less what chance gives (adjusted R²)."""
    values = [sites.values[name] for sites in species]
    pooled = np.concatenate(values)
    if not np.ptp(pooled) or len(pooled) == len(values):
        return 0.0
    within = sum(own.var() * len(own) for own in values) / (len(pooled) - len(values))
    return float(1 - within / pooled.var(ddof=1))


def without_bias_variables(
    inputs: Inputs, names: Sequence[str], background: Sites
) -> tuple[Inputs, tuple[Variable, ...]]:
    """The inputs with only the variables of the habitat, and those that --bias-variables `names`."""
    known = [variable.name for variable in inputs.variables]
    if not names or not known:
        return inputs, ()
    names = [as_spelled(name, known) for name in names]
    for name in names:
        if name not in known:
            raise unknown_name("variable", name, known, "the inputs, for --bias-variables")
    habitat = tuple(variable for variable in inputs.variables if variable.name not in names)
    if not habitat:
        raise InputError("--bias-variables names every variable, so none is left to describe the habitat. Add some.")
    ranks = {name: Shares(values).beaten_by(values) for name, values in background.values.items()}
    for pair in correlated_pairs(known, correlations(ranks, known)):
        if (pair.first in names) != (pair.second in names) and abs(pair.r) >= _NEARLY_THE_SAME:
            access, other = (pair.first, pair.second) if pair.first in names else (pair.second, pair.first)
            notices.warn(
                f"The bias variable {access} is nearly the same as the habitat variable {other} (rank correlation "
                f"{pair.r:.2f}). The records cannot show whether the species follows {other} or the people follow "
                f"{access}, so the map may gain or lose a response to {other}. If you know which it is, leave the "
                "other one out with --exclude.",
                "confounded-bias-variable",
            )
    return replace(inputs, variables=habitat), tuple(one for one in inputs.variables if one.name in names)
