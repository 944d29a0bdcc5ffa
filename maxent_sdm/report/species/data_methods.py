"""The methods text about the data: records, variables, background and sampling bias."""

from maxent_sdm.notices import counted, listed
from maxent_sdm.report.citations import Citations
from maxent_sdm.report.species.content import SpeciesReport
from maxent_sdm.report.wording import sentences
from maxent_sdm.settings.choices import parse_years

_FLAGGED = {
    "fossil": "were fossils",
    "captive": "were of cultivated or captive individuals",
    "unverified": "had not been accepted by their source's reviewers",
    "not-a-species": "were not identified to one species",
    "flipped": "had swapped or wrongly signed coordinates",
    "wrong-country": "lay in another country over 25 km from the stated one",
    "placeholder": "had zero or equal coordinates",
    "centroid": "lay within 2 km of a country's centre or capital",
    "outlier": "lay far from all other records of the species",
}


class DataMethods:
    """Each part is empty unless the run did it."""

    def __init__(self, report: SpeciesReport, cite: Citations) -> None:
        self._report, self._cite = report, cite
        self._settings, self._fit = report.settings, report.fit

    @property
    def replicate(self) -> str:
        if (replicate := self._report.replicate) is None:
            return ""
        drawn = ", so its records were drawn with replacement" * (replicate.kind == "bootstrap")
        return f"This model is one of {replicate.count:,} {replicate.kind} replicates{drawn}."

    @property
    def names(self) -> str:
        if (settings := self._settings) is None:
            return ""
        return sentences(
            settings.merges_names and "Authors and ranks below species were removed from names.",
            settings.synonyms and "Synonyms were replaced by their accepted names.",
        )

    @property
    def cleaning(self) -> str:
        """Only the checks that the table allowed."""
        overview, asked = self._report.overview, self._settings.dropped_flags if self._settings else ()
        flags = [flag for flag in asked if overview is None or flag in overview.tested]
        *others, last = [_FLAGGED[flag] for flag in flags] or [""]
        return last and f"We removed records that {', '.join(others)}{', or ' * bool(others)}{last}."

    @property
    def extent(self) -> str:
        if not (self._report.overview and self._report.overview.extent):
            return ""
        return (
            "Extent of occurrence (the convex hull) and area of occupancy (on a 2 km grid) were measured on an "
            "equal-area projection, before records were thinned or limited to the modelled area."
        )

    @property
    def filters(self) -> str:
        if (settings := self._settings) is None:
            return ""
        has_places = self._report.data.background.has_coordinates
        steps = (
            self.years and f"limited to those {self.years}",
            settings.max_uncertainty is not None
            and f"dropped if their stated uncertainty exceeded {settings.max_uncertainty:,g} m",
            settings.study_area and "limited to the study area",
            has_places
            and not (settings.keep_duplicates or self._report.data.survey_alone)
            and f"reduced to one per {'cell' if settings.layers else 'pair of coordinates'}",
            settings.thin and f"thinned to at least {settings.thin:g} km apart",
        )
        return f"Records were {listed(filter(None, steps))}." if any(steps) else ""

    @property
    def years(self) -> str:
        if self._settings is None or self._settings.years is None:
            return ""
        first, last = parse_years(self._settings.years)
        if first < 0:
            return f"up to {last:g}"
        return f"from {first:g}" + ("" if first == last else " onward" if last == float("inf") else f" to {last:g}")

    @property
    def layers(self) -> str:
        if (settings := self._settings) is None:
            return ""
        return sentences(
            settings.align and "The layers were resampled onto a common grid where their grids differed.",
            settings.time_step and f"Of layers with a time axis, we used step {settings.time_step}.",
        )

    @property
    def background(self) -> str:
        total = self._fit.background
        added = self._fit.bias != "approx-factor" and total > len(self._report.data.background)
        return sentences(self._background_drawn, added and f"Adding presence sites to it made {total:,}.")

    @property
    def _background_drawn(self) -> str:
        settings, sites = self._settings, self._report.data.background
        if settings is None:
            return f"The background had {counted(len(sites), 'point')}."
        if settings.background is not None:
            source = f"{counted(len(sites), 'point')} that we supplied"
        elif len(sites) == (settings.background_size or 10_000):
            source = f"{counted(len(sites), 'cell')} drawn at random from those with data"
        elif settings.bias_grid is not None:  # cells without effort are dropped after the draw
            source = f"{counted(len(sites), 'cell')} with known effort, from a random draw of at most "
            source += f"{settings.background_size or 10_000:,} with data"
        else:
            source = f"{counted(len(sites), 'cell')} with data"
        source += " inside the study area" if settings.study_area else ""
        source += f" within {settings.buffer:,g} km of a record" if settings.buffer else ""
        return f"The background was {source}{', weighted by their true area' if sites.area is not None else ''}."

    @property
    def added_share(self) -> str:
        if self._settings is None or self._settings.added_share is None:
            return ""
        sites = "target-group sites" if self._fit.bias == "approx-factor" else "background"
        return (
            f"Presences that were added to the {sites} were weighted to make up at most "
            f"{100 * self._settings.added_share:g}% of the total."
        )

    @property
    def target_group(self) -> str:
        settings, group = self._settings, self._report.data.target_group
        text = counted(len(group or ()), "target-group site")
        if settings is None:
            return text
        steps = (
            (self.filters or self.cleaning) and "filtered in the same way",
            settings.buffer and f"limited to {settings.buffer:,g} km from a record of the species",
        )
        kept = f", {listed(filter(None, steps))}" if any(steps) else ""
        whose = "species of the same group" if settings.group_column else "similar species"
        if not (settings.group_column or settings.target_group):
            whose = "all the species in the data"
        return f"{text} (records of {whose}{kept})"

    @property
    def effort(self) -> str:
        if self._settings is not None and self._settings.estimates_effort:
            return f"Effort was estimated by an uncorrected maxent fit to {self.target_group}."
        return "We supplied the sampling effort" + (
            " as a raster." if self._settings and self._settings.bias_grid else "."
        )

    @property
    def correction(self) -> str:
        if (bias := self._fit.bias) == "none":
            return "No correction for sampling bias was made in the fit."
        if bias == "approx-factor":
            return (
                f"To correct for sampling bias (ApproxFactorBiasOut: {self._cite('bias', 'target-group')}), the "
                f"records were contrasted with {self.target_group}, and the model was then normalised over the "
                "background."
            )
        how = {
            "factor": "the sampling effort served as the prior distribution and was then factored out (FactorBiasOut",
            "debias": "feature averages were estimated with each record weighted by the inverse of the sampling "
            "effort at its site (DebiasAverages",
        }
        return f"To correct for sampling bias, {how[bias]}: {self._cite('bias')}). {self.effort}"
