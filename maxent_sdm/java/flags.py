"""Java Maxent's flags, under their own names and with their own defaults."""

from dataclasses import dataclass

VERSION = "MaxEnt version 3.4.4"

FIXED_RULES = {f"Fixed cumulative value {value}": float(value) for value in (1, 5, 10)}
RULES = (
    *FIXED_RULES,
    "Minimum training presence",
    "10 percentile training presence",
    "Equal training sensitivity and specificity",
    "Maximum training sensitivity plus specificity",
    "Equal test sensitivity and specificity",
    "Maximum test sensitivity plus specificity",
    "Balance training omission, predicted area and threshold value",
    "Equate entropy of thresholded and original distributions",
)
TEST_RULES = tuple(rule for rule in RULES if " test " in rule)

CHOICES = {
    "outputformat": ("cloglog", "logistic", "cumulative", "raw"),
    "outputfiletype": ("asc", "mxe", "grd", "bil"),
    "replicatetype": ("crossvalidate", "bootstrap", "subsample"),
    "applythresholdrule": ("", *RULES),
}


@dataclass(frozen=True, kw_only=True)
class Flags:
    """Those that have an effect. A file that is not given is the empty text."""

    samplesfile: str = ""
    environmentallayers: str = ""
    outputdirectory: str = ""
    projectionlayers: str = ""
    testsamplesfile: str = ""
    togglelayertype: tuple[str, ...] = ()
    togglelayerselected: tuple[str, ...] = ()
    togglespeciesselected: tuple[str, ...] = ()
    prefixes: bool = True
    nodata: float = -9999.0
    timestep: int = 0
    """Our own: the --time-step of the other commands. 0 is every step."""
    allowpartialdata: bool = False
    removeduplicates: bool = True
    maximumbackground: int = 10_000
    addsamplestobackground: bool = True
    addallsamplestobackground: bool = False

    autofeature: bool = True
    linear: bool = True
    quadratic: bool = True
    product: bool = True
    hinge: bool = True
    threshold: bool = False
    l2lqthreshold: int = 10
    hingethreshold: int = 15
    lq2lqptthreshold: int = 80
    betamultiplier: float = 1.0
    beta_lqp: float = -1.0
    beta_hinge: float = -1.0
    beta_threshold: float = -1.0
    beta_categorical: float = -1.0
    maximumiterations: int = 500

    biasfile: str = ""
    biastype: int = 0
    factorbiasout: str = ""
    priordistribution: str = ""
    debiasaverages: str = ""

    randomtestpoints: int = 0
    replicates: int = 1
    replicatetype: str = "crossvalidate"
    randomseed: bool = False
    jackknife: bool = False

    outputformat: str = "cloglog"
    defaultprevalence: float = 0.5
    outputfiletype: str = "asc"
    outputgrids: bool = True
    doclamp: bool = True
    extrapolate: bool = True
    fadebyclamping: bool = False
    minclamping: bool = False
    writeclampgrid: bool = True
    writemess: bool = True
    applythresholdrule: str = ""
    writebackgroundpredictions: bool = False
    pictures: bool = True
    plots: bool = True
    responsecurves: bool = False
    responsecurvesexponent: bool = False
    writeplotdata: bool = False

    askoverwrite: bool = True
    skipifexists: bool = False
    appendtoresultsfile: bool = False
    perspeciesresults: bool = False
    logfile: str = "maxent.log"
    threads: int = 1
    verbose: bool = False
    printversion: bool = False

    typed: frozenset[str] = frozenset()
    """The flags that the command line named."""

    @property
    def bias_grid(self) -> str:
        return self.debiasaverages or self.priordistribution or self.factorbiasout or self.biasfile

    @property
    def bias_method(self) -> str:
        if self.debiasaverages or (self.biasfile and self.biastype == 7):
            return "debias"
        return "factor" if self.bias_grid else "none"

    @property
    def probability(self) -> str:
        """The scale of the tables' probability columns."""
        return "logistic" if self.outputformat == "logistic" else "cloglog"

    @property
    def cross_validates(self) -> bool:
        return self.replicates > 1 and self.replicatetype == "crossvalidate"

    @property
    def draws(self) -> bool:
        return self.plots or self.pictures or self.responsecurves

    @property
    def jobs(self) -> int | None:
        """All the cores unless `threads` says otherwise. No result depends on it."""
        return self.threads if "threads" in self.typed else None


Value = bool | int | float | str | tuple[str, ...]

IGNORED: dict[str, Value] = {
    # The window and its pictures.
    "visible": True,
    "autorun": False,
    "warnings": True,
    "tooltips": True,
    "logscale": True,
    "adjustsampleradius": 0,
    "givemaxaucestimate": True,
    # Java's caches and optimiser.
    "cache": True,
    "cachefeatures": True,
    "convergencethreshold": 1e-5,
    "parallelupdatefrequency": 30,
    "biasisbayesianprior": False,
}

UNSUPPORTED: dict[str, tuple[Value, str]] = {
    "polyhedral": (False, "Use quadratic features instead"),
    "dosqrtcat": (False, "Set the penalty on classes with beta_categorical instead"),
    "nceas": (False, "Put the species, x and y in the first three columns instead"),
    "manualreplicates": (False, "Without it and replicates, each replicate in the file is fitted as a species"),
    "scientificpattern": ("#.#####E0", "For more digits, use outputfiletype=bil"),
    "setfeaturebeta": ("", "Use beta_lqp, beta_hinge, beta_threshold or beta_categorical instead"),
}
"""Each with the one value that is accepted, and what to do."""

LETTERS = {
    "-time-step": "timestep",
    "s": "samplesfile",
    "e": "environmentallayers",
    "o": "outputdirectory",
    "j": "projectionlayers",
    "T": "testsamplesfile",
    "X": "randomtestpoints",
    "b": "betamultiplier",
    "m": "maximumiterations",
    "c": "convergencethreshold",
    "M": "maximumbackground",
    "B": "maximumbackground",
    "n": "nodata",
    "t": "togglelayertype",
    "N": "togglelayerselected",
    "E": "togglespeciesselected",
    "z": "visible",
    "a": "autorun",
    "x": "outputgrids",
    "J": "jackknife",
    "P": "responsecurves",
    "A": "autofeature",
    "l": "linear",
    "q": "quadratic",
    "p": "product",
    "h": "hinge",
    "d": "addsamplestobackground",
    "r": "askoverwrite",
    "S": "skipifexists",
    "v": "verbose",
    "f": "nceas",
}
