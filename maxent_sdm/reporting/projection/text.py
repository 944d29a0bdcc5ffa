"""The sentences of a projection's pages: the answer that opens each, and the methods text."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from maxent_sdm.model.model import Model
from maxent_sdm.notices import counted, listed
from maxent_sdm.projection.results import (
    NO_CHANGE_PERCENT,
    GroupArea,
    GroupSummary,
    ProjectionSummary,
    SpeciesChanges,
    SpeciesSummary,
)
from maxent_sdm.projection.scenarios import PAST_TITLES
from maxent_sdm.reporting.citations import Citations
from maxent_sdm.reporting.projection.selection import noun_for
from maxent_sdm.reporting.wording import MISSING, THRESHOLDS, fixed, percent, sentences, significant
from maxent_sdm.settings.prediction import Dispersal, Rescale
from maxent_sdm.study.labels import Labels
from maxent_sdm.version import __version__

_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_PERFECT = {
    "hardly changes": "has hardly changed",
    "grows": "has grown",
    "shrinks": "has shrunk",
    "disappears": "has disappeared",
}
_MOST_PASTS_TOLD = 3


def km2(value: float | None) -> str:
    """For a table."""
    return significant(value, 3) if value and value < 100 else fixed(value, 0)


def rounded_km2(value: float) -> str:
    """For a sentence, to three figures."""
    value = float(f"{value:.3g}")
    return f"{value / 1e6:g} million km²" if value >= 1e6 else f"{km2(value)} km²"


def signed(change_percent: float | None, digits: int = 0) -> str:
    """A range that is not quite lost never reads as −100%."""
    if change_percent is None:
        return MISSING
    size = round(abs(change_percent), digits)
    size = min(size, 100 - 10.0**-digits) if -100 < change_percent < 0 else size
    return f"{'' if not size else '+' if change_percent > 0 else '−'}{fixed(size, digits)}%"


def compass(bearing: float | None) -> str:
    return "" if bearing is None else _COMPASS[round(bearing / 45) % 8]


def distance(dispersal: Dispersal) -> str:
    return f"{dispersal.km:g} km a year" if dispersal.per_year else f"{dispersal.km:g} km"


def as_typed(path: Path) -> str:
    """The home folder that a ~ stood for is not published."""
    return str(Path("~", path.relative_to(Path.home())) if path.is_relative_to(Path.home()) else path)


def named(group: GroupSummary) -> str:
    """For the middle of a sentence."""
    return f"the {group.title}" if group.name in PAST_TITLES else group.title


def _direction(change: float) -> str:
    return "hardly changes" if abs(change) < NO_CHANGE_PERCENT else "grows" if change > 0 else "shrinks"


def _what_it_does(area: GroupArea, *, is_past: bool = False) -> str:
    change = area.change_percent or 0
    verb = "disappears" if change == -100 else _direction(change)
    words = _PERFECT[verb] if is_past else verb
    if verb in ("grows", "shrinks"):
        words += f" by {signed(change)[1:]}"
    low, high = map(signed, area.extremes("change_percent") or (0, 0))
    return words if low == high else f"{words} ({low} to {high} among {len(area.members)} climate models)"


def answer(species: SpeciesSummary, threshold: str, dispersal: Dispersal | None) -> str:
    """What has become of one species' range, and what will."""
    today, subject = species.baseline.area(threshold), "baseline range" if species.compared else "range"
    opening = f"The {subject} covers {_extent(today)} at the threshold {threshold}."
    if not today.km2:
        opening = f"No place is in the {subject} at the threshold {threshold}."
    opening += _split_at_training_area(today)
    if species.baseline.period:
        return _through_time(species, threshold, dispersal)
    areas = {group: group.area(threshold) for group in species.compared}
    by_change = sorted(areas, key=lambda group: -abs(areas[group].change_percent or 0))
    pasts = [group for group in by_change if group.is_past][:_MOST_PASTS_TOLD]
    futures = [group for group in by_change if not group.is_past]
    changes = {group: change for group in futures if (change := areas[group].change_percent) is not None}
    return sentences(
        opening,
        dispersal and dispersal.km and f"The species is assumed to spread at most {distance(dispersal)}.",
        dispersal and not dispersal.km and "The species is assumed not to spread.",
        *(_since(named(group), areas[group]) for group in areas if group in pasts),
        len(changes) > 1 and _overall(changes),
        futures and _under(futures[0].title, areas[futures[0]], is_largest=len(futures) > 1),
    )


def _split_at_training_area(area: GroupArea) -> str:
    inside = area.mean("in_training_area_km2")
    if inside is None or inside >= 0.995 * area.km2:
        return ""
    return f" Of that, {rounded_km2(inside)} is in the training area and {rounded_km2(area.km2 - inside)} beyond it."


def _through_time(species: SpeciesSummary, threshold: str, dispersal: Dispersal | None) -> str:
    first, *later = periods = [species.baseline, *species.compared]
    opening = f"In {first.name} the range covers {_extent(first.area(threshold))} at the threshold {threshold}."
    opening += _split_at_training_area(first.area(threshold))
    if not later:
        return opening
    measure = "reachable_km2" if dispersal else "area_km2"
    km2 = {period.name: period.area(threshold).mean(measure) or 0 for period in periods}
    least, most, last = min(km2, key=km2.__getitem__), max(km2, key=km2.__getitem__), later[-1].area(threshold)
    return sentences(
        opening,
        dispersal and f"The species is assumed to spread at most {distance(dispersal)}.",
        last.change_percent is not None and f"By {later[-1].name} the range {_what_it_does(last, is_past=True)}.",
        later[1:]
        and f"Over the {len(periods):,} periods it is smallest in {least} ({rounded_km2(km2[least])}) and largest in "
        f"{most} ({rounded_km2(km2[most])}).",
    )


def _extent(area: GroupArea, measure: str = "area_km2", in_zones: str = "zones_km2") -> str:
    zones = area.share(in_zones, measure)
    return rounded_km2(area.mean(measure) or 0) + ("" if zones is None else f" ({percent(zones)} of it in the zones)")


def _if_unlimited(area: GroupArea) -> str:
    unlimited = signed(area.mean("unlimited_change_percent"))
    return (
        ""
        if unlimited == signed(area.change_percent)
        else f" With unlimited dispersal, that change would be {unlimited}."
    )


def _since(period: str, then: GroupArea) -> str:
    if then.change_percent is None:
        return f"In {period}, no place was in range."
    did = _what_it_does(then, is_past=True)
    return f"Since {period}, when it covered {_extent(then)}, the range {did}.{_if_unlimited(then)}"


def _overall(changes: Mapping[GroupSummary, float]) -> str:
    noun, count = noun_for(list(changes)), len(changes)
    plural = "groups of scenarios" if noun == "group" else noun + "s"
    verbs = [_direction(change) for change in changes.values()]
    if len(set(verbs)) == 1:
        direction = f"The range {verbs[0]} in {'both' if count == 2 else f'all {count}'} {plural}"
    else:
        first, *others = sorted(set(verbs), key=lambda verb: (-verbs.count(verb), verb))
        parts = [f"{first} in {verbs.count(first)} of the {count} {plural}"]
        direction = "The range " + listed([*parts, *(f"{verb} in {verbs.count(verb)}" for verb in others)])
    low, high = signed(min(changes.values())), signed(max(changes.values()))
    return direction + ("." if low == high else f", with changes from {low} to {high}.")


def _under(title: str, area: GroupArea, *, is_largest: bool) -> str:
    is_limited = area.mean("reachable_km2") is not None
    extent = _extent(area, "reachable_km2", "reachable_zones_km2") if is_limited else _extent(area)
    if area.change_percent is None:
        return f"Under {title}, the range covers {extent}."
    if is_largest and abs(area.change_percent) < NO_CHANGE_PERCENT:
        return ""
    start = f"The change is largest under {title}, where it" if is_largest else f"Under {title}, the range"
    covers = "" if area.change_percent == -100 else f" and covers {extent}"
    return f"{start} {_what_it_does(area)}{covers}.{_if_unlimited(area)}"


def answer_for_many(changes: Mapping[GroupSummary, SpeciesChanges], headline: GroupSummary) -> str:
    """What becomes of many species' ranges."""
    found = changes[headline]
    if headline.is_past:
        start, shrinks, grows, loses = f"Since {named(headline)},", "has shrunk", "grown", ("has lost", "have lost")
    else:
        start = (
            f"The ranges change most under {headline.title}. There," if len(changes) > 1 else f"Under {headline.title},"
        )
        shrinks, grows, loses = "shrinks", "grows", ("loses", "lose")
    return sentences(
        f"{start} the range {shrinks} for {found.shrinking:,} of the {found.species:,} species and {grows} for "
        f"{found.growing:,}.",
        f"The median change is {signed(found.median_percent)}.",
        found.halved
        and f"{counted(found.halved, *(f'species {verb}' for verb in loses))} over half of the area"
        + (f", and {found.gone:,} of them all of it." if found.gone else "."),
    )


class ProjectionMethods:
    """It says what was done, and holds no results or file names."""

    def __init__(
        self,
        run: ProjectionSummary,
        species: Sequence[SpeciesSummary],
        models: Sequence[Model],
        groups: Sequence[GroupSummary],
        labels: Labels,
    ) -> None:
        self._models, self._compared, self._labels, self.cite = models, groups, labels, Citations()
        self._plan, self._options = run.plan, run.plan.options
        self._groups = [group for group in groups if not group.is_alone]
        self._species, self._count, self._maps = species[0], len(species), species[0].scenarios[0].maps

    def paragraphs(self, unchanged: Sequence[str], without_geography: bool, decisions: Sequence[str]) -> dict[str, str]:
        """By heading. `unchanged` are the variables that no scenario replaces."""
        parts = {
            "Projection": self._projection(without_geography),
            "Layers": sentences(self._layers(), *decisions),
            "Scenarios": self._plan.others and self._scenarios(unchanged),
            "Ranges": self._plan.thresholds and self._ranges(),
            "Range change": self._plan.thresholds and self._plan.others and self._change(),
            "Zones": self._plan.zones is not None
            and f"We measured each range{' within reach' if self._options.dispersal else ''} in each zone by the "
            "share of each cell that the zone covers. "
            "In totals, land in several zones was counted once.",
            "Extrapolation": self._novelty(),
        }
        return {heading: str(text) for heading, text in parts.items() if text}

    def _projection(self, without_geography: bool) -> str:
        options, count = self._options, self._count
        whose = f"model ({self.cite('maxent')}) of {self._species.species}"
        whose = whose if count == 1 else f"models ({self.cite('maxent')}) of {count:,} species"
        meaning = (
            "the probability of presence at a survey site" if options.scale == "probability" else "relative suitability"
        )
        source = f" ({self.cite('cloglog')})" if options.scale == "cloglog" else ""
        return sentences(
            f"We projected the maximum entropy {whose} with maxent-sdm {__version__}.",
            f"Predictions are on the {options.scale} scale{source}, and are read as {meaning}.",
            f"Variables were {'' if options.clamp else 'not '}clamped to their training range.",
            any(model.geography for model in self._models) and "Predictions include the fitted spatial term.",
            without_geography and "We left out the fitted spatial term, and used the environment alone.",
        )

    def _layers(self) -> str:
        stack, scenarios = self._plan.stack, self._plan.scenarios
        resampled = []
        for whose, some in (("the baseline", scenarios[:1]), ("the scenarios", scenarios[1:])):
            layers = {one.layer(name): name for one in some for name in one.layers or self._species.variables}
            if names := sorted({name for layer, name in layers.items() if stack.shifts.get(layer, ()) is None}):
                resampled.append(f"{self._labels.listed(names)} of {whose}")
        size = " by ".join(f"{side:.4g}" for side in dict.fromkeys(stack.grid.cell_size))
        unit = "°" if stack.grid.geometry.geographic else " map units"
        converted = [
            f"{self._labels(name)} (multiplied by {change.factor:g}"
            + (f", then {change.offset:+g})" if change.offset else ")")
            for name, change in self._options.rescale.items()
            if change != Rescale(1)
        ]
        return sentences(
            resampled and f"We resampled {', and '.join(resampled)} onto cells of {size}{unit}.",
            converted and f"We converted {listed(converted)} to the units of the fit.",
        )

    def _scenarios(self, unchanged: Sequence[str]) -> str:
        scenarios, places = self._plan.others, list(filter(None, (group.pathway_and_period for group in self._groups)))
        models = sorted({each.climate_model for each in scenarios if each.group})
        opening = f"We compared the baseline with {counted(len(scenarios), 'scenario')}"
        if self._plan.baseline.period:
            opening = (
                f"We mapped {len(scenarios) + 1:,} periods to {scenarios[-1].name}, and compared them with the first"
            )
            opening += f" ({self._plan.baseline.name})"
        elif places and len(places) == len(self._compared) and all(models):
            pathways, periods = (sorted({each[at] for each in places}) for at in (0, 1))
            opening += (
                f", from {counted(len(models), 'climate model')} ({listed(models)}) under {listed(pathways)}, "
                f"for {listed(periods)}"
            )
        elif self._groups:
            opening += f", in {counted(len(self._groups), 'group')} ({listed((g.title for g in self._groups), 16)})"
        else:
            opening += f" ({listed((scenario.name for scenario in scenarios), 16)})"
        return sentences(
            opening + ".",
            unchanged and f"We held {self._labels.listed(unchanged)} at the baseline's values.",
            any(len(each.scenarios) > 1 for each in self._groups)
            and f"Within each {'pathway and period' if places else 'group'}, we took the mean and standard deviation "
            "of suitability over the climate models, with equal weights.",
        )

    def _ranges(self) -> str:
        options, refits = self._options, {len(model.replicates) for model in self._models} - {0}
        numeric = "a probability" if options.scale == "probability" else "a cloglog value"
        rules = [
            f"the threshold set by the {THRESHOLDS[each]}" if each in THRESHOLDS else f"{numeric} of {each}"
            for each in options.threshold
        ]
        km = options.near_records
        limited = "The baseline range was" if options.dispersal else "Ranges were"
        return sentences(
            f"A cell was in range when its suitability reached {rules[-1]}.",
            rules[:-1] and f"We also measured ranges at {listed(rules[:-1])}.",
            options.study_area and "Only cells in the study area were counted.",
            km and f"{limited} limited to within {km:g} km of the training records.",
            km
            and options.dispersal
            and "Ground beyond that which already suited the species was not counted as gained.",
            "Areas are sums of each cell's own area.",
            refits
            and f"Their intervals hold the middle 95% of {listed(sorted(refits))} bootstrap refits' areas, "
            "widened if need be to hold the model's own.",
        )

    def _change(self) -> str:
        dispersal = self._options.dispersal
        return sentences(
            "We measured gain, loss and the shift of the range's centre forward in time.",
            any(scenario.has_shelf for scenario in self._plan.others)
            and "Land that the sea has since covered counted in a past range, and as lost.",
            any(len(each.scenarios) > 1 for each in self._groups)
            and "A group's areas are the means of those of its climate models, and its maps of gain and loss follow "
            "their majority.",
            "We assumed unlimited dispersal."
            if dispersal is None
            else f"We limited dispersal to {distance(dispersal)} from the earlier range, and also give areas "
            "without that limit.",
            dispersal
            and dispersal.per_year
            and not self._plan.baseline.period
            and f"We counted the years between {self._options.baseline_year:g} and the middle of each period.",
            f"We took as stable the ground that was in range at the baseline and in every {noun_for(self._compared)}.",
        )

    def _novelty(self) -> str:
        area = self._species.scenarios[0].area
        return sentences(
            ("mess" in self._maps or (area and area.novel_km2 is not None))
            and "We counted a cell as extrapolated where any variable lay outside its training range, that is, where "
            f"the multivariate environmental similarity (MESS; {self.cite('mess')}) was negative.",
            "exdet" in self._maps
            and f"We mapped new combinations of familiar values with ExDet ({self.cite('exdet')}).",
        )
