"""The methods text about a survey that was fitted."""

from maxent_sdm.notices import counted
from maxent_sdm.report.species.content import SpeciesReport
from maxent_sdm.report.wording import fixed, is_number, sentences


class SurveyMethods:
    """Each part is empty for a species without a survey."""

    def __init__(self, report: SpeciesReport) -> None:
        self._report, self._sites, self._alone = report, report.data.survey, report.data.survey_alone

    @property
    def phrase(self) -> str:
        if self._sites is None or self._sites.present is None:
            return ""
        found = int(self._sites.present.sum())
        return f"a presence-absence survey of {counted(len(self._sites), 'site')} ({counted(found, 'presence')})"

    @property
    def model(self) -> str:
        if (term := self._report.model.survey) is None:
            return ""
        terms = "a smooth effect of each continuous variable"
        terms += " and an effect of each class" * any(effect.categorical for effect in term.effects)
        if self._alone:
            start = f"We regressed presence on {terms}"
        else:
            start = f"We then regressed {self.phrase} on the linear predictor of the maxent model and on {terms}"
        return (
            f"{start}, with a complementary log-log link. Gaussian priors shrank the effects toward zero, and four "
            "strengths of shrinkage were averaged by their marginal likelihoods (Laplace approximation)."
        )

    @property
    def output(self) -> str:
        if self._sites is None:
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
            folds = "spatial folds" if settings.cv == "spatial" and report.data.background.has_coordinates else "folds"
        together = ", holding out each fold's records and survey sites together" * (not self._alone)
        return (
            f"The probabilities were cross-validated over {folds}{together}. They were scored by the AUC within "
            "folds, the calibration slope, and the log loss beside that of the training sites' prevalence."
        )

    @property
    def scores(self) -> str:
        s = self._report.summary
        if not self._report.survey_validated:
            return ""
        return sentences(
            f"At held-out survey sites the log loss was {fixed(s.cv_survey_log_loss)}, against "
            f"{fixed(s.cv_prevalence_log_loss)} for prevalence alone.",
            is_number(s.cv_survey_auc) and f"The AUC was {fixed(s.cv_survey_auc)}.",
            is_number(s.cv_calibration_slope) and f"The calibration slope was {fixed(s.cv_calibration_slope, 2)}.",
        )
