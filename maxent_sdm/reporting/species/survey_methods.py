"""The methods text about a survey that was fitted."""

from maxent_sdm.notices import counted
from maxent_sdm.reporting.species.content import SpeciesReport
from maxent_sdm.reporting.wording import fixed, is_number, sentences


class SurveyMethods:
    """Each part is empty for a species without a survey."""

    def __init__(self, report: SpeciesReport) -> None:
        self._report, self._data = report, report.result.data
        self._alone = self._data.survey_alone

    @property
    def phrase(self) -> str:
        sites, found = self._data.survey_sites, self._data.survey_presences
        if not sites:
            return ""
        return f"a presence-absence survey of {counted(sites, 'site')} ({counted(found or 0, 'presence')})"

    @property
    def model(self) -> str:
        if not self.phrase:
            return ""
        terms, used = "a smooth effect of each continuous variable", self._report.result.model.used
        if any(variable.categorical and variable.name in used for variable in self._data.variables):
            terms += " and an effect of each class"
        if self._alone:
            start = f"We regressed presence on {terms}"
        else:
            start = f"We then regressed {self.phrase} on the linear predictor of the maxent model and on {terms}"
        fades = any(member.features for member in self._report.result.model.members) and any(
            not variable.categorical and variable.name in used for variable in self._data.variables
        )
        return sentences(
            f"{start}, with a complementary log-log link. Gaussian priors shrank the effects toward zero, and three "
            "strengths of shrinkage were averaged by their marginal likelihoods (Laplace approximation).",
            self._data.has_coordinates
            and "Clustered sites were weighted down by the design effect of spatial blocks a tenth as wide as the "
            "survey, assuming a correlation of 0.03 within a block.",
            fades
            and "Beyond the conditions of 99% of the sites, the regression faded, with the inverse square of a "
            "regularized Mahalanobis distance, to the maxent model rescaled to the survey's prevalence. Linear "
            "predictors above the highest at a survey site were damped logarithmically.",
        )

    @property
    def output(self) -> str:
        if not self.phrase:
            return ""
        return "The probability of presence is that of finding the species with the survey's method and plot size."

    @property
    def validation(self) -> str:
        report, settings = self._report, self._report.settings
        if not report.survey_validated or settings is None:
            return ""
        if settings.fold_column is not None:
            folds = "folds that were assigned beforehand"
        else:
            folds = "spatial folds" if settings.cv == "spatial" and self._data.has_coordinates else "folds"
        together = "" if self._alone else ", holding out each fold's records and survey sites together"
        return (
            f"The probabilities were cross-validated over {folds}{together}. They were scored by the AUC within "
            "folds, the calibration slope, and the log loss beside that of the training sites' prevalence."
        )

    @property
    def scores(self) -> str:
        if (test := self._report.result.survey) is None:
            return ""
        return sentences(
            f"At held-out survey sites the log loss was {fixed(test.survey_log_loss)}, against "
            f"{fixed(test.prevalence_log_loss)} for prevalence alone.",
            is_number(test.survey_auc) and f"The AUC was {fixed(test.survey_auc)}.",
            is_number(test.calibration_slope) and f"The calibration slope was {fixed(test.calibration_slope, 2)}.",
        )
