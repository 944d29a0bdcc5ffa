"""What the user must be told of a finished projection: one message of each kind, however many maps there are."""

from collections.abc import Sequence

import numpy as np

from maxent_sdm.model.input_checks import unseen_class_warnings
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import MOST_NOVEL_SHARE
from maxent_sdm.notices import counted, decide, listed, note, warn
from maxent_sdm.projection.results import ProjectionSummary
from maxent_sdm.settings.choices import BASELINE

_NOTABLE_SHARE = 0.01


def tell_findings(summary: ProjectionSummary, models: Sequence[Model]) -> None:
    _warn_of_unseen_classes(summary, models)
    _warn_of_novelty(summary)
    unsurveyed = [model.species for model in models if model.survey is None]
    if 0 < len(unsurveyed) < len(models):
        note(
            f"expected_richness.tif leaves out {len(unsurveyed):,} of the {len(models):,} species, for lack of a "
            f"survey: {listed(unsurveyed, 12)}.",
            "not-surveyed",
        )
    if summary.threshold or len(unsurveyed) < len(models):
        _warn_of_assumed_system(summary)
        _tell_of_uncounted_cells(summary)
    if summary.threshold:
        _tell_of_training_area(summary)
        _warn_of_extrapolated_ranges(summary)
        _warn_of_empty_ranges(summary)
        _tell_of_empty_zones(summary)


def _where(scenario: str) -> str:
    return "in --layers" if scenario == BASELINE else f"in scenario {scenario}"


def _warn_of_unseen_classes(summary: ProjectionSummary, models: Sequence[Model]) -> None:
    found = {}
    for at, scenario in enumerate(summary.plan.scenarios):
        classes = {name: codes for species in summary.species for name, codes in species.scenarios[at].classes.items()}
        if texts := unseen_class_warnings(models, classes):
            found[scenario.name] = " ".join(texts)
    if found:
        first, *others = found
        start = "" if first == summary.plan.baseline.name else f"Scenario {first}: "
        likewise = f" There are unseen classes in {listed(others, 4)} too." if others else ""
        warn(start + found[first] + likewise, "unseen-classes")


def _warn_of_novelty(summary: ProjectionSummary) -> None:
    cases = [(species.species, part) for species in summary.species for part in species.scenarios]
    novel = [(name, part) for name, part in cases if part.novel_share]
    if not novel:
        return
    name, worst = max(novel, key=lambda case: case[1].novel_share or 0)
    share = f"{worst.novel_share:.1%}" if (worst.novel_share or 0) >= 0.001 else "under 0.1%"
    text = (
        f"For {name} {_where(worst.name)}, {share} of cells are novel: they lie outside the training conditions, most "
        f"often in {max(worst.limiting_shares, key=worst.limiting_shares.__getitem__)}. Predictions there are "
        "extrapolations; mess.tif shows where."
    )
    if len(novel) > 1:
        text += f" This is the largest share among the {len(novel):,} of {len(cases):,} maps that have novel cells."
    tell = warn if (worst.novel_share or 0) >= _NOTABLE_SHARE else note
    tell(text, "novel-conditions", name if {species for species, _ in novel} == {name} else "")


def _warn_of_extrapolated_ranges(summary: ProjectionSummary) -> None:
    plan = summary.plan
    shares = {
        (species.species, part.name, threshold): area.novel_share or 0.0
        for species in summary.species
        for part in species.scenarios
        for threshold, area in part.areas.items()
    }
    large = [case for case in shares if shares[case] > MOST_NOVEL_SHARE]
    if not large:
        return
    name, scenario, threshold = worst = max(large, key=shares.__getitem__)
    text = (
        f"For {name} {_where(scenario)}, {shares[worst]:.0%} of the range (threshold {threshold}) lies outside the "
        "training conditions, where the prediction is an extrapolation."
    )
    if len(large) > 1:
        text += f" This is the largest share, and it is over {MOST_NOVEL_SHARE:.0%} in {len(large):,} of the "
        text += f"{len(shares):,} ranges."
    shows = "mess.tif, from --novelty, shows" if plan.options.novelty else "--novelty maps"
    text += f" areas.csv gives that part as novel_km2, and {shows} where it is."
    is_unused = {
        "--near-records KM": plan.options.near_records is None,
        "--study-area FILE": plan.area is None,
        "--dispersal KM": plan.options.dispersal is None and bool(plan.others),
    }
    if limits := [option for option in is_unused if is_unused[option]]:
        text += f" A range can be limited with {listed(limits)}."
    warn(text, "extrapolates", name if {case[0] for case in large} == {name} else "")


def _tell_of_training_area(summary: ProjectionSummary) -> None:
    """Of the species with most of its baseline range beyond the ground that its background was drawn from."""
    parts = [
        (area.in_training_area_km2 / area.area_km2, species.species, area.in_training_area_km2, area.area_km2)
        for species in summary.species
        if (area := species.scenarios[0].area) and area.area_km2 and area.in_training_area_km2 is not None
    ]
    if parts and min(parts)[0] < 1 - _NOTABLE_SHARE:
        _, name, inside, whole = min(parts)
        note(
            f"The range of {name} has {inside:,.0f} km² in the area that its model was trained on, and "
            f"{whole - inside:,.0f} km² beyond it. areas.csv gives the first part as in_training_area_km2.",
            "beyond-training-area",
        )


def _tell_of_uncounted_cells(summary: ProjectionSummary) -> None:
    species = max(summary.species, key=lambda one: one.scenarios[0].uncounted_cells)
    baseline, *others = species.scenarios
    done = "Ranges and areas were compared on the cells that have data in the baseline and in every scenario"
    if baseline.uncounted_cells:
        share = baseline.uncounted_cells / baseline.cells
        shown = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
        emptiest = min(others, key=lambda part: part.cells)
        decide(
            f"{done}, which left out {shown} of the baseline's cells.",
            f"{emptiest.name} has the fewest. To keep them for the others, map it in a command of its own.",
            "scenario-coverage",
        )
    elif any(part.uncounted_cells for part in others):
        decide(f"{done}.", "Some scenarios have cells that --layers lacks.", "scenario-coverage")


def _warn_of_assumed_system(summary: ProjectionSummary) -> None:
    if (grid := summary.plan.stack.grid).crs is None:
        units = "degrees" if grid.geometry.geographic else "metres on an equal-area projection"
        warn(
            f"The layers do not state their coordinate system, so areas are computed as if they were in {units}.",
            "assumed-crs",
        )


def _warn_of_empty_ranges(summary: ProjectionSummary) -> None:
    km = summary.plan.options.near_records
    empty = [
        one.species for one in summary.species if not any(area.area_km2 for area in one.scenarios[0].areas.values())
    ]
    if empty and km is not None:
        warn(
            f"No suitable cell lies within {km:g} km of the records of {listed(empty, 6)}. If the layers are of "
            "another region than the records, leave out --near-records.",
            "empty-range",
        )


def _tell_of_empty_zones(summary: ProjectionSummary) -> None:
    if (zones := summary.plan.zones) is None:
        return
    is_empty = np.all([np.isnan(np.asarray(one.scenarios[0].zone_suitability)) for one in summary.species], axis=0)
    if empty := [zones.names[position] for position in np.flatnonzero(is_empty)]:
        where = " in the study area" if summary.plan.area else ""
        note(
            f"There is no cell with data{where} under {len(empty):,} of the {counted(len(zones.names), 'zone')} "
            f"({listed(empty, 5)}), so zones.csv leaves their values empty.",
            "zones-without-data",
        )
