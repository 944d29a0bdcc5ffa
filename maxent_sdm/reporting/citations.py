"""The works that the reports cite."""

from typing import NamedTuple


class Work(NamedTuple):
    short: str
    full: str
    doi: str = ""


WORKS = {
    "aicc": Work(
        "Warren & Seifert 2011",
        "Warren, D. L. & Seifert, S. N. (2011). Ecological niche modeling in Maxent: the importance of model "
        "complexity and the performance of model selection criteria. Ecological Applications 21: 335–342.",
        "10.1890/10-1171.1",
    ),
    "boyce": Work(
        "Hirzel et al. 2006",
        "Hirzel, A. H., Le Lay, G., Helfer, V., Randin, C. & Guisan, A. (2006). Evaluating the ability of habitat "
        "suitability models to predict species presences. Ecological Modelling 199: 142–152.",
        "10.1016/j.ecolmodel.2006.05.017",
    ),
    "bias": Work(
        "Dudík et al. 2005",
        "Dudík, M., Schapire, R. E. & Phillips, S. J. (2005). Correcting sample selection bias in maximum entropy "
        "density estimation. Advances in Neural Information Processing Systems 18.",
    ),
    "bias-variables": Work(
        "Fithian et al. 2015",
        "Fithian, W., Elith, J., Hastie, T. & Keith, D. A. (2015). Bias correction in species distribution models: "
        "pooling survey and collection data for multiple species. Methods in Ecology and Evolution 6: 424–438.",
        "10.1111/2041-210X.12242",
    ),
    "leave-one-out": Work(
        "Pearson et al. 2007",
        "Pearson, R. G. et al. (2007). Predicting species distributions from small numbers of occurrence records: a "
        "test case using cryptic geckos in Madagascar. Journal of Biogeography 34: 102–117.",
        "10.1111/j.1365-2699.2006.01594.x",
    ),
    "blocks": Work(
        "Roberts et al. 2017",
        "Roberts, D. R. et al. (2017). Cross-validation strategies for data with temporal, spatial, hierarchical, or "
        "phylogenetic structure. Ecography 40: 913–929.",
        "10.1111/ecog.02881",
    ),
    "cloglog": Work(
        "Phillips et al. 2017",
        "Phillips, S. J., Anderson, R. P., Dudík, M., Schapire, R. E. & Blair, M. E. (2017). Opening the black box: "
        "an open-source release of Maxent. Ecography 40: 887–893.",
        "10.1111/ecog.03049",
    ),
    "exdet": Work(
        "Mesgaran et al. 2014",
        "Mesgaran, M. B., Cousens, R. D. & Webber, B. L. (2014). Here be dragons: a tool for quantifying novelty due "
        "to covariate range and correlation change when projecting species distribution models. Diversity and "
        "Distributions 20: 1147–1159.",
        "10.1111/ddi.12209",
    ),
    "fourier": Work(
        "Rahimi & Recht 2007",
        "Rahimi, A. & Recht, B. (2007). Random features for large-scale kernel machines. Advances in Neural "
        "Information Processing Systems 20.",
    ),
    "maxent": Work(
        "Phillips et al. 2006",
        "Phillips, S. J., Anderson, R. P. & Schapire, R. E. (2006). Maximum entropy modeling of species geographic "
        "distributions. Ecological Modelling 190: 231–259.",
        "10.1016/j.ecolmodel.2005.03.026",
    ),
    "mess": Work(
        "Elith et al. 2010",
        "Elith, J., Kearney, M. & Phillips, S. (2010). The art of modelling range-shifting species. Methods in "
        "Ecology and Evolution 1: 330–342.",
        "10.1111/j.2041-210X.2010.00036.x",
    ),
    "nulls": Work(
        "Raes & ter Steege 2007",
        "Raes, N. & ter Steege, H. (2007). A null-model for significance testing of presence-only species "
        "distribution models. Ecography 30: 727–736.",
        "10.1111/j.2007.0906-7590.05041.x",
    ),
    "odmap": Work(
        "Zurell et al. 2020",
        "Zurell, D. et al. (2020). A standard protocol for reporting species distribution models. "
        "Ecography 43: 1261–1277.",
        "10.1111/ecog.04960",
    ),
    "selection": Work(
        "Singhi & Liu 2006",
        "Singhi, S. K. & Liu, H. (2006). Feature subset selection bias for classification learning. Proceedings of "
        "the 23rd International Conference on Machine Learning.",
    ),
    "target-group": Work(
        "Phillips et al. 2009",
        "Phillips, S. J., Dudík, M., Elith, J., Graham, C. H., Lehmann, A., Leathwick, J. & Ferrier, S. (2009). "
        "Sample selection bias and presence-only distribution models: implications for background and "
        "pseudo-absence data. Ecological Applications 19: 181–197.",
        "10.1890/07-2153.1",
    ),
    "t-test": Work(
        "Nadeau & Bengio 2003",
        "Nadeau, C. & Bengio, Y. (2003). Inference for the generalization error. Machine Learning 52: 239–281.",
        "10.1023/A:1024068626366",
    ),
}


class Citations:
    """Cites works, and remembers which, so that a page lists exactly those."""

    def __init__(self) -> None:
        self._cited: set[str] = set()

    def __call__(self, *keys: str) -> str:
        self._cited.update(keys)
        return "; ".join(WORKS[key].short for key in keys)

    @property
    def works(self) -> list[Work]:
        return sorted(WORKS[key] for key in self._cited)
