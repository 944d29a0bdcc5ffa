"""The methods text. It says what was done and chosen, and holds no scores. The ODMAP table reuses its parts."""

from collections import Counter

from maxent_sdm.analysis.result import MemberSummary
from maxent_sdm.fitting.borrowing import BorrowingStep
from maxent_sdm.fitting.geography import DISTANCES
from maxent_sdm.notices import counted, listed
from maxent_sdm.reporting.citations import Citations
from maxent_sdm.reporting.species.content import SpeciesReport
from maxent_sdm.reporting.species.data_methods import DataMethods
from maxent_sdm.reporting.species.survey_methods import SurveyMethods
from maxent_sdm.reporting.wording import feature_initials, sentences
from maxent_sdm.version import __version__

_SMOOTH_FEATURES = {"cosine": "random Fourier", "bump": "Gaussian radial basis"}


class Methods:
    """Each part is empty unless the run did it."""

    def __init__(self, report: SpeciesReport) -> None:
        self.report, self.cite = report, Citations()
        self.data, self.survey = DataMethods(report, self.cite), SurveyMethods(report)
        self._settings, self._result, self._fit = report.settings, report.result, report.result.model.fit

    @property
    def paragraphs(self) -> dict[str, str]:
        """By heading."""
        data = self.data
        parts = {
            "Data": (self.opening, data.replicate, data.layers),
            "Preparation": (data.decisions, data.names),
            "Cleaning": (data.cleaning, data.extent),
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
        if self._result.data.survey_alone:
            del parts["Background and sampling bias"]
        return {heading: text for heading, each in parts.items() if (text := sentences(*each))}

    @property
    def opening(self) -> str:
        variables = [variable.name for variable in self._result.data.variables]
        if self._result.data.survey_alone:
            how, source = "regression", self.survey.phrase
        else:
            how, source = (
                f"maximum entropy ({self.cite('maxent')})",
                counted(self._result.data.records, "presence record"),
            )
        return (
            f"We modelled the distribution of {self.report.taxon} by {how} with maxent-sdm {__version__}, "
            f"from {source} "
            f"and {counted(len(variables), 'environmental variable')}"
            + (f": {self.report.labels.listed(variables)}." if len(variables) <= 20 else ".")
        )

    @property
    def selection(self) -> str:
        settings, selection = self._settings, self.report.selection
        if settings is None or selection is None:
            return ""
        dropped = Counter(verdict.dropped_by for verdict in selection.verdicts if not verdict.selected)
        if not dropped:
            return "Variable selection kept all the variables."
        until = "held-out gain began to fall" if settings.select == "auto" else f"{settings.select} remained"
        steps = {
            "correlation": "keeping the better predictor of any continuous pair with |r| above "
            f"{settings.max_correlation or 0:g}",
            "vif": "dropping the variable with the highest variance inflation factor until all the factors were under "
            f"{settings.max_vif or 0:g}",
            "elimination": f"recursive elimination until {until}",
        }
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
        how = ", and then by ".join(f"{how} ({dropped[step]} dropped)" for step, how in steps.items() if dropped[step])
        kept = self.report.labels.listed(self._result.model.names)
        return f"Variables were selected by {how}. That left {kept}. {protocol} ({self.cite('selection')})."

    @property
    def model(self) -> str:
        if self._result.data.survey_alone:
            return ""
        if self.report.ensemble:
            return self._ensemble
        if borrowing := self._result.step(BorrowingStep):
            lenders, multiplier = borrowing.lenders, self._fit.regularization
            return sentences(
                "Each variable had a broken-line response under a Gaussian prior that favours a single optimum.",
                lenders and f"The prior's covariance was borrowed from the responses of {listed(lenders)}.",
                multiplier != 1 and f"Its precision was multiplied by {multiplier:g}.",
                self._fit.optimism > 0
                and "The minimum and 10th-percentile thresholds were set by the scores that the records would have "
                "had if left out, as estimated from their influence on the fit.",
            )
        constant = self._settings and self._settings.penalty_constant
        penalty = f"one penalty constant of {constant:g} and " if constant else ""
        return (
            f"The model used {self.report.feature_phrase} features under an L1 penalty, with {penalty}a regularization "
            f"multiplier of {self._fit.regularization:g}."
        )

    @property
    def _ensemble(self) -> str:
        members, multiplier = self._result.model.members, self._fit.regularization
        smooth = any("cosine" in member.features for member in members)
        mean = "the mean" if len({each.share for each in members}) == 1 else "a weighted mean"
        kinds = "; ".join(f"{count} with {kind}" for kind, count in Counter(map(_features_of, members)).items())
        return sentences(
            f"The model is an ensemble: {mean} of the linear predictors of {len(members)} maxent fits "
            f"({kinds}), with the penalties and sample spaces of the software's ensemble.",
            smooth and f"Random Fourier features ({self.cite('fourier')}) give smooth responses.",
            multiplier != 1 and f"The members' penalties were multiplied by {multiplier:g}.",
        )

    @property
    def tuning(self) -> str:
        if (tuning := self.report.tuning) is None:
            return ""
        sets = dict.fromkeys(candidate.features for candidate in tuning.candidates)
        classes = dict.fromkeys(name for each in sets for name in each.split(","))
        features = f"{listed(classes)} features"
        if len(sets) > 1:
            key = ", ".join(f"{feature_initials(name)} {name}" for name in classes)
            features = f"the feature sets {listed(map(feature_initials, sets))} ({key})"
        multipliers = listed(
            f"{each:g}" for each in sorted({candidate.regularization for candidate in tuning.candidates})
        )
        if tuning.by == "aicc":
            rule = f"the one with the lowest AICc ({self.cite('aicc')})"
        elif tuning.by == "auc":
            rule = "the one with the highest cross-validated AUC"
        else:
            rule = "the simplest whose cross-validated gain was within one standard error of the best (paired by fold)"
        return (
            f"We compared {counted(len(tuning.candidates), 'candidate')}, made of {features} with regularization "
            f"multipliers of {multipliers}, and chose {rule}: {listed(tuning.chosen.features.split(','))} features "
            f"with a multiplier of {tuning.chosen.regularization:g}."
        )

    @property
    def geography(self) -> str:
        if not self.report.geography:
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
        if self._settings is None:
            return ""
        if self._fit.bias != "approx-factor":
            return "Variables were clamped to their training range."
        capped = "each member's predictions" if self.report.ensemble else "predictions"
        return f"Variables were clamped to their training range and {capped} capped at their training maximum."

    @property
    def novelty(self) -> str:
        if self._result.map is None:
            return ""
        return (
            "We counted a cell as extrapolated where any variable lay outside its training range, that is, where the "
            f"multivariate environmental similarity ({self.cite('mess')}) was negative."
        )

    @property
    def validation(self) -> str:
        report, settings = self.report, self._settings
        if not report.validated:
            if (test := self._result.hold_out) is not None:
                return f"The model was tested on {counted(test.records, 'record')} kept out of the fit."
            return "" if report.survey_validated else "The model was not validated on held-out records."
        steps = (
            settings and settings.estimates_effort and "effort estimation",
            report.selection and "variable selection",
            report.tuning and "tuning",
            self.geography and "the fit of the spatial term",
        )
        failed = sum(fold.status != "scored" for fold in report.folds)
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
        pooled = self.report.left_out_singly
        return sentences(
            f"We report {'for the pooled held-out records' if pooled else 'the mean over folds of'} the AUC, the "
            f"continuous Boyce index ({self.cite('boyce')}), the gain over a uniform model, and the omission rate at "
            "the 10th percentile of training presences.",
            pooled and f"Success at the lowest training presence was tested as in {self.cite('leave-one-out')}.",
        )

    @property
    def nulls(self) -> str:
        if self._result.nulls is None:
            return ""
        count = len(self._result.nulls.auc)
        return (
            f"The held-out AUC was compared with that of {counted(count, 'null model')} ({self.cite('nulls')}). Each "
            f"had as many records, {self.null_records}, and took the same steps."
        )

    @property
    def null_records(self) -> str:
        if self._result.data.has_coordinates:
            return (
                f"in the pattern of the real ones but shifted and flipped at random over {self.report.reference_phrase}"
            )
        return f"drawn at random from {self.report.reference_phrase}"

    @property
    def importance(self) -> str:
        return sentences(
            self._result.importance
            and "We measured importance as the fall in training AUC when a variable's values were permuted.",
            self._result.jackknife and "The model was also refitted without, and with only, each variable.",
        )

    @property
    def refits(self) -> str:
        if not (count := len(self._result.replicates)):
            return ""
        return (
            f"We measured uncertainty as the standard deviation over {count} bootstrap refits with the same settings."
        )


def _features_of(member: MemberSummary) -> str:
    names = [_SMOOTH_FEATURES.get(name, name) for name in member.features]
    return f"{listed(names)} features" if names else "no weighted feature"
