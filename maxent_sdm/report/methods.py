"""The methods paragraph. Each part is empty unless the run did it; the ODMAP table reuses them."""

from pathlib import PurePath

from maxent_sdm.evaluation.selection import ELIMINATION
from maxent_sdm.notices import counted, listed
from maxent_sdm.report.content import SpeciesReport
from maxent_sdm.report.wording import Citations, fixed, is_number, p_value
from maxent_sdm.version import __version__


def sentences(*parts: object) -> str:
    return " ".join(str(part) for part in parts if part)


def file_name(path: object) -> str:
    return PurePath(str(path)).name or str(path)


def _with_sd(mean: float | None, sd: float | None) -> str:
    return fixed(mean) + (f" (SD {fixed(sd)})" if is_number(sd) else "")


class Methods:
    def __init__(self, report: SpeciesReport) -> None:
        self.report, self.cite = report, Citations()
        self._settings, self._fit = report.settings, report.fit

    @property
    def paragraphs(self) -> dict[str, str]:
        """By heading. They say what was done, and hold no results or file names."""
        parts = {
            "Data": (self.opening, self.replicate, self.filters, self.resampling, self.background),
            "Sampling bias": (self.correction,),
            "Variable selection": (self.selection,),
            "Model": (self.model, self.tuning, self.output),
            "Evaluation": (self.validation, self.nulls),
            "Importance and uncertainty": (self.importance, self.refits),
        }
        return {heading: text for heading, each in parts.items() if (text := sentences(*each))}

    @property
    def opening(self) -> str:
        return (
            f"We modelled the distribution of {self.report.taxon} by maximum entropy "
            f"({self.cite('maxent')}) with maxent-sdm {__version__}, "
            f"from {counted(self.report.records, 'presence record')} "
            f"and {counted(len(self.report.data.variables), 'environmental variable')}."
        )

    @property
    def replicate(self) -> str:
        if (replicate := self.report.replicate) is None:
            return ""
        drawn = ", so its records were drawn with replacement" * (replicate.kind == "bootstrap")
        return f"This model is one of {replicate.count:,} {replicate.kind} replicates{drawn}."

    @property
    def resampling(self) -> str:
        if self._settings is None or self._settings.align is None:
            return ""
        return f"Layers on any other grid were resampled onto that of {file_name(self._settings.align)}."

    @property
    def filters(self) -> str:
        if (settings := self._settings) is None:
            return ""
        steps = (
            settings.years and f"limited to the years {settings.years}",
            settings.max_uncertainty is not None
            and f"dropped if their stated uncertainty exceeded {settings.max_uncertainty:g} m",
            settings.study_area and "limited to the study area",
            not settings.keep_duplicates
            and f"reduced to one per {'cell' if settings.layers else 'pair of coordinates'}",
            settings.thin and f"thinned to at least {settings.thin:g} km apart",
        )
        return f"Records were {listed(filter(None, steps))}." if any(steps) else ""

    @property
    def background(self) -> str:
        total = self._fit.background
        added = self._fit.bias != "approx-factor" and total > len(self.report.data.background)
        return sentences(self._background_drawn, added and f"Adding presence sites to it made {total:,}.")

    @property
    def _background_drawn(self) -> str:
        settings, sites = self._settings, self.report.data.background
        if settings is None:
            return f"The background had {counted(len(sites), 'point')}."
        if settings.background is not None:
            source = f"{counted(len(sites), 'point')} supplied in {file_name(settings.background)}"
        elif len(sites) == settings.background_size:
            source = f"{counted(len(sites), 'cell')} drawn at random from those with data"
        elif settings.bias_grid is not None:  # cells without effort are dropped after the draw
            source = f"{counted(len(sites), 'cell')} with known effort, from a random draw of at most "
            source += f"{settings.background_size:,} with data"
        else:
            source = f"{counted(len(sites), 'cell')} with data"
        source += " inside the study area" if settings.study_area else ""
        source += f" within {settings.buffer:g} km of a record" if settings.buffer else ""
        return f"The background was {source}{', weighted by their true area' if sites.area is not None else ''}."

    @property
    def target_group(self) -> str:
        settings, group = self._settings, self.report.data.target_group
        text = counted(len(group or ()), "target-group site")
        if settings is None:
            return text
        column = f" with the species' value of ‘{settings.group_column}’" if settings.group_column else ""
        steps = (
            self.filters and "filtered in the same way",
            settings.buffer and f"limited to {settings.buffer:g} km from a record of the species",
        )
        kept = f", {listed(filter(None, steps))}" if any(steps) else ""
        return f"{text} (the records in {file_name(settings.target_group or settings.occurrences)}{column}{kept})"

    @property
    def effort(self) -> str:
        if (settings := self._settings) is None:
            return "Effort was supplied."
        if settings.estimates_effort:
            return f"Effort was estimated by an uncorrected maxent fit to {self.target_group}."
        column = f"the column ‘{settings.bias_column}’"
        return f"Effort was taken from {file_name(settings.bias_grid) if settings.bias_grid else column}."

    @property
    def correction(self) -> str:
        if (bias := self._fit.bias) == "none":
            return "No correction for sampling bias was made in the fit."
        if bias == "approx-factor":
            return (
                f"To correct for sampling bias (ApproxFactorBiasOut: {self.cite('bias', 'target-group')}), the records "
                f"were contrasted with {self.target_group}, and the model was then normalised over the background."
            )
        how = {
            "factor": "the sampling effort served as the prior distribution and was then factored out (FactorBiasOut",
            "debias": "feature averages were estimated with each record weighted by the inverse of the sampling "
            "effort at its site (DebiasAverages",
        }
        return f"To correct for sampling bias, {how[bias]}: {self.cite('bias')}). {self.effort}"

    @property
    def selection(self) -> str:
        if (settings := self._settings) is None or not settings.selects:
            return ""
        limit, names = settings.max_correlation, self.report.model.names
        # --max-correlation alone may have left no more than --select asks for. Older runs do not say which step it was.
        used = {row.get("dropped_by", ELIMINATION) for row in self.report.table("selection") if not row["selected"]}
        eliminates = settings.select == "auto" or (settings.select is not None and ELIMINATION in used)
        steps = (
            limit and f"keeping the stronger of any continuous pair with |r| above {limit:g}",
            eliminates and "recursive elimination" + (", stopped by held-out gain" * (settings.select == "auto")),
        )
        if not self.report.reuses_selecting_records:
            protocol = (
                f"One part of the records selected the variables and the other {self._fit.presences:,} fitted them"
            )
        elif settings.select_protocol == "bootstrap":
            protocol = "One bootstrap sample of the records selected the variables and another fitted them"
        else:
            protocol = (
                "The same records selected and fitted the variables, which tends to inflate their estimated effects"
            )
        how = " and then ".join(str(step) for step in steps if step)
        return (
            f"Variables were selected by {how}, which left {len(names)} "
            f"({listed(names)}). {protocol} ({self.cite('selection')})."
        )

    @property
    def model(self) -> str:
        fit, members, settings = self._fit, self.report.model.members, self._settings
        if self.report.ensemble:
            smooth = any(each.exponent.waves and each.exponent.waves.shape == "cosine" for each in members)
            mean = "the mean" if len({each.share for each in members}) == 1 else "a weighted mean"
            return sentences(
                f"The model is an ensemble: {mean} of the linear predictors of {len(members)} maxent fits "
                f"({self.report.member_phrase}), whose penalties and sample spaces follow the software's fixed recipe.",
                smooth and f"Random Fourier features ({self.cite('fourier')}) give smooth responses.",
                fit.regularization != 1 and f"The members' penalties were multiplied by {fit.regularization:g}.",
            )
        constant = settings and settings.penalty_constant
        penalty = f"one penalty constant of {constant:g} and " if constant else ""
        return (
            f"The model used {self.report.feature_phrase} features under an L1 penalty, with {penalty}a regularization "
            f"multiplier of {fit.regularization:g}; {counted(self.report.model.term_count, 'feature')} had weight."
        )

    @property
    def tuning(self) -> str:
        if not (rows := self.report.table("tuning")):
            return ""
        what = (
            "The feature classes and multiplier were"
            if len({row["features"] for row in rows}) > 1
            else "The multiplier was"
        )
        return (
            f"{what} chosen among {len(rows)} candidates by cross-validation, as the simplest whose held-out gain "
            "was within one standard error of the best, with differences paired by fold."
        )

    @property
    def output(self) -> str:
        scale = self.report.scale
        source = f" ({self.cite('cloglog')})" if scale == "cloglog" else ""
        whose = "each member's " * self.report.ensemble
        capped = f" and {whose}predictions capped at their training maximum" * (self._fit.bias == "approx-factor")
        return sentences(
            f"Predictions are on the {scale} scale{source}, and are read as relative suitability.",
            self._settings and f"Variables were clamped to their training range{capped}.",
        )

    @property
    def validation(self) -> str:
        report, settings = self.report, self._settings
        if not report.validated:
            if (test := self.report.test) is not None:
                return f"The model was tested on {counted(len(test.presences), 'record')} kept out of the fit."
            return "The model was not validated on held-out records."
        steps = (
            ()
            if settings is None
            else (
                settings.estimates_effort and "effort estimation",
                settings.selects and "variable selection",
                settings.tune and "tuning",
            )
        )
        failed = sum(row["status"] != "scored" for row in report.table("folds"))
        blocks = f" ({self.cite('blocks')})" if self.report.block_km else ""
        nested = f", repeating {listed(filter(None, steps))} inside each fold" if any(steps) else ""
        return sentences(
            f"We cross-validated over {report.fold_phrase}{blocks}{nested}, "
            f"and scored held-out records against {report.reference_phrase}.",
            self.report.reference_phrase == "effort" and self._fit.bias in ("none", "approx-factor") and self.effort,
            failed and f"{counted(failed, 'fold')} failed and {'is' if failed == 1 else 'are'} in no mean.",
        )

    @property
    def scores(self) -> str:
        summary, test = self.report.summary, self.report.test
        if not self.report.validated:
            return f"The test AUC against the background was {fixed(test.auc)}." if test else ""

        auc, boyce = _with_sd(summary.cv_auc, summary.cv_auc_sd), _with_sd(summary.cv_boyce, summary.cv_boyce_sd)
        tail = ""
        if is_number(summary.cv_boyce):
            tail = f" and the continuous Boyce index ({self.cite('boyce')}) was {boyce}"
        return f"Averaged over folds, the held-out AUC was {auc}{tail}."

    @property
    def nulls(self) -> str:
        if not (count := len(self.report.table("null_models"))):
            return ""
        p = p_value(self.report.summary.null_p)
        return (
            f"The held-out AUC was compared with that of {counted(count, 'null model')}, fitted to records drawn at "
            f"random from {self.report.reference_phrase} ({self.cite('nulls')}; p {'' if '<' in p else '= '}{p})."
        )

    @property
    def importance(self) -> str:
        return sentences(
            self.report.table("importance")
            and "Variable importance is the fall in training AUC when a variable's values are permuted.",
            self.report.table("jackknife") and "The model was also refitted without, and with only, each variable.",
        )

    @property
    def refits(self) -> str:
        if not (count := len(self.report.model.replicates)):
            return ""
        return f"Uncertainty is the standard deviation over {count} bootstrap refits with the same settings."
