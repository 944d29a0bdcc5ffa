"""Phrases that several pages must use alike."""

REFERENCES = {
    "uniform": "the uniform background",
    "effort": "the background weighted by sampling effort",
    "target-group": "the target-group sites",
}
CORRECTIONS = {
    "none": "no correction for sampling bias",
    "debias": "sampling bias corrected by weighting each record by the inverse of the effort at its site (debias)",
    "factor": "sampling bias corrected by factoring out the sampling effort (factor)",
    "approx-factor": "sampling bias corrected by contrasting the records with target-group sites (approx-factor)",
}
SCALES = {
    "cloglog": "The cloglog scale is an index of relative suitability from 0 to 1, not a probability of presence.",
    "logistic": "The logistic scale is an index of relative suitability from 0 to 1, not a probability of presence.",
    "raw": "The raw scale is a relative rate of occurrence, normalised over the training background. "
    "It is not a probability of presence.",
    "cumulative": "The cumulative scale runs from 0 to 100: the percentage of the modelled distribution that lies in "
    "places no more suitable than this one. It is not a probability of presence.",
}
CORRECTED_TRAINING_AUC = (
    "That background rewards predicting where people looked, so a correction can lower this AUC, even below 0.5."
)
THRESHOLDS = {
    "mtp": "minimum training presence",
    "p10": "10th percentile of training presences",
    "max-sss": "maximum sensitivity plus specificity",
    "equal-ss": "equal sensitivity and specificity",
}
