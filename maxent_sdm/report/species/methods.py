"""The methods text. It says what was done, and holds no results or file names. The ODMAP table reuses its parts."""

from collections import Counter

from maxent_sdm.evaluation.selection import ELIMINATION
from maxent_sdm.fitting.geography import DISTANCES
from maxent_sdm.model.model import Member
from maxent_sdm.notices import counted, listed
from maxent_sdm.report.citations import Citations
from maxent_sdm.report.species.content import SpeciesReport
from maxent_sdm.report.species.data_methods import DataMethods
from maxent_sdm.report.species.survey_methods import SurveyMethods
from maxent_sdm.report.wording import feature_initials, sentences
from maxent_sdm.settings.choices import FEATURE_CLASSES
from maxent_sdm.version import __version__

_SMOOTH_FEATURES = {"cosine": "random Fourier", "bump": "Gaussian radial basis"}


class Methods:
    """Each part is empty unless the run did it."""

    def __init__(self, report: SpeciesReport) -> None:
        self.report, self.cite = report, Citations()
        self.data, self.survey = DataMethods(report, self.cite), SurveyMethods(report)
        self._settings, self._fit = report.settings, report.fit

    @property
    def paragraphs(self) -> dict[str, str]:
        """By heading."""
        data = self.data
        parts = {
            "Data": (self.opening, data.replicate, data.layers),
            "Cleaning": (data.names, data.cleaning, data.filters, data.extent),
            "Background and sampling bias": (data.background, data.correction, data.added_share),
            "Variable selection": (self.selection,),
            "Model": (self.model, self.tuning),
            "Spatial term": (self.geography,),
            "Survey": (self.survey.model,),
            "Prediction": (self.output, self.novelty),
            "Evaluation": (self.validation, self.scores, self.nulls, self.survey.validation),
            "Variable importance": (self.importance,),
            "Uncertainty": (self.refits,),
        }
        if self.report.data.survey_alone:
            del parts["Background and sampling bias"]
        return {heading: text for heading, each in parts.items() if (text := sentences(*each))}

    @property
    def opening(self) -> str:
        variables = self.report.data.names
        if self.report.data.survey_alone:
            how, source = "regression", self.survey.phrase
        else:
            how, source = f"maximum entropy ({self.cite('maxent')})", counted(self.report.records, "presence record")
        return (
            f"We modelled the distribution of {self.report.taxon} by {how} with maxent-sdm {__version__}, "
            f"from {source} "
            f"and {counted(len(variables), 'environmental variable')}"
            + (f": {self.report.labels.listed(variables)}." if len(variables) <= 20 else ".")
        )

    @property
    def selection(self) -> str:
        if (settings := self._settings) is None or not settings.selects:
            return ""
        # An earlier step may have left no more than --select asks for. Older runs do not say which step it was.
        used = {row.get("dropped_by", ELIMINATION) for row in self.report.table("selection") if not row["selected"]}
        eliminates = settings.select == "auto" or (settings.select is not None and ELIMINATION in used)
        until = "held-out gain began to fall" if settings.select == "auto" else f"{settings.select} remained"
        steps = (
            settings.max_correlation
            and f"keeping the better predictor of any continuous pair with |r| above {settings.max_correlation:g}",
            settings.max_vif
            and f"dropping the variable with the highest variance inflation factor "
            f"until all the factors were under {settings.max_vif:g}",
            eliminates and f"recursive elimination until {until}",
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
        how = ", and then by ".join(str(step) for step in steps if step)
        return f"Variables were selected by {how}. {protocol} ({self.cite('selection')})."

    @property
    def model(self) -> str:
        if self.report.data.survey_alone:
            return ""
        if self.report.ensemble:
            return self._ensemble
        if self.report.table("tuning"):
            return "The model was fitted under an L1 penalty."
        constant = self._settings and self._settings.penalty_constant
        penalty = f"one penalty constant of {constant:g} and " if constant else ""
        return (
            f"The model used {self.report.feature_phrase} features under an L1 penalty, with {penalty}a regularization "
            f"multiplier of {self._fit.regularization:g}."
        )

    @property
    def _ensemble(self) -> str:
        members, multiplier = self.report.model.members, self._fit.regularization
        smooth = any(each.exponent.waves and each.exponent.waves.shape == "cosine" for each in members)
        mean = "the mean" if len({each.share for each in members}) == 1 else "a weighted mean"
        kinds = "; ".join(f"{count} with {kind}" for kind, count in Counter(map(_features_of, members)).items())
        return sentences(
            f"The model is an ensemble: {mean} of the linear predictors of {len(members)} maxent fits "
            f"({kinds}), whose penalties and sample spaces follow the software's fixed recipe.",
            smooth and f"Random Fourier features ({self.cite('fourier')}) give smooth responses.",
            multiplier != 1 and f"The members' penalties were multiplied by {multiplier:g}.",
        )

    @property
    def tuning(self) -> str:
        if not (rows := self.report.table("tuning")):
            return ""
        sets = dict.fromkeys(row["features"] for row in rows)
        classes = dict.fromkeys(name for each in sets for name in each.split(","))
        features = f"{listed(classes)} features"
        if len(sets) > 1:
            key = ", ".join(f"{feature_initials(name)} {name}" for name in classes)
            features = f"the feature sets {listed(map(feature_initials, sets))} ({key})"
        multipliers = listed(f"{each:g}" for each in sorted({row["regularization"] for row in rows}))
        if (by := self.report.tuned_by) == "aicc":
            rule = f"the one with the lowest AICc ({self.cite('aicc')})"
        elif by == "auc":
            rule = "the one with the highest cross-validated AUC"
        else:
            rule = "the simplest whose cross-validated gain was within one standard error of the best (paired by fold)"
        return (
            f"We compared {counted(len(rows), 'candidate')}, made of {features} with regularization multipliers of "
            f"{multipliers}, and chose {rule}."
        )

    @property
    def geography(self) -> str:
        if self.report.model.geography is None:
            return ""
        return (
            "To allow for what the environment does not explain, we added a spatial term: the smoothed log ratio of "
            "the records observed near each place to those that the environmental model expected there. It used "
            f"exponential kernels at {listed(f'{100 * each:g}%' for each in DISTANCES)} of the background's radius of "
            "gyration. The weight of their mean was estimated by predicting the records of each place from the others."
        )

    @property
    def output(self) -> str:
        scale = self.report.scale
        source = f" ({self.cite('cloglog')})" if scale == "cloglog" else ""
        relative = f"Predictions are on the {scale} scale{source}, and are read as relative suitability."
        return sentences(scale != "probability" and relative, self.survey.output, self.clamping)

    @property
    def clamping(self) -> str:
        whose = "each member's " * self.report.ensemble
        capped = f" and {whose}predictions capped at their training maximum" * (self._fit.bias == "approx-factor")
        return f"Variables were clamped to their training range{capped}." if self._settings else ""

    @property
    def novelty(self) -> str:
        if self.report.summary.novel_share is None:
            return ""
        return (
            "We counted a cell as extrapolated where any variable lay outside its training range, that is, where the "
            f"multivariate environmental similarity ({self.cite('mess')}) was negative."
        )

    @property
    def validation(self) -> str:
        report, settings = self.report, self._settings
        if not report.validated:
            if (test := self.report.test) is not None:
                return f"The model was tested on {counted(len(test.presences), 'record')} kept out of the fit."
            return "" if report.survey_validated else "The model was not validated on held-out records."
        steps = (
            settings and settings.estimates_effort and "effort estimation",
            settings and settings.selects and "variable selection",
            settings and settings.tune and "tuning",
            self.geography and "the fit of the spatial term",
        )
        failed = sum(row["status"] != "scored" for row in report.table("folds"))
        blocks = f" ({self.cite('blocks')})" if self.report.block_km else ""
        nested = f", repeating {listed(filter(None, steps))} inside each fold" if any(steps) else ""
        return sentences(
            f"We cross-validated over {report.fold_phrase}{blocks}{nested}, "
            f"and scored held-out records against {report.reference_phrase}.",
            report.reference == "effort" and self._fit.bias in ("none", "approx-factor") and self.data.effort,
            failed and f"Means leave out {counted(failed, 'fold')} that could not be scored.",
        )

    @property
    def scores(self) -> str:
        if not self.report.validated:
            return ""
        return (
            f"We report the mean over folds of the AUC, the continuous Boyce index ({self.cite('boyce')}), the gain "
            "over a uniform model, and the omission rate at the 10th percentile of training presences."
        )

    @property
    def nulls(self) -> str:
        if not (count := len(self.report.table("null_models"))):
            return ""
        return (
            f"The held-out AUC was compared with that of {counted(count, 'null model')} ({self.cite('nulls')}). Each "
            f"had as many records, drawn at random from {self.report.reference_phrase}, and took the same steps."
        )

    @property
    def importance(self) -> str:
        return sentences(
            self.report.table("importance")
            and "We measured importance as the fall in training AUC when a variable's values were permuted.",
            self.report.table("jackknife") and "The model was also refitted without, and with only, each variable.",
        )

    @property
    def refits(self) -> str:
        if not (count := len(self.report.model.replicates)):
            return ""
        return (
            f"We measured uncertainty as the standard deviation over {count} bootstrap refits with the same settings."
        )


def _features_of(member: Member) -> str:
    """The kinds that have weight in it."""
    kinds = {term.kind.removeprefix("reverse_") for term in member.exponent.terms}
    names = [name for name in FEATURE_CLASSES if name in kinds]
    if waves := member.exponent.waves:
        names.append(_SMOOTH_FEATURES[waves.shape])
    return f"{listed(names)} features" if names else "no weighted feature"
