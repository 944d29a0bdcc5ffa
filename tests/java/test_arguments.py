import csv
import io
import os
import zipfile
from pathlib import Path

import pytest

from maxent_sdm.errors import InputError
from maxent_sdm.java.arguments import parse_arguments
from maxent_sdm.java.flags import Flags


@pytest.mark.parametrize("option", ["-jar", "-cp"])
def test_what_is_left_of_javas_own_command_is_explained(maxent, option):
    maxent(option, "maxent.jar", exits=2)
    assert f"Leave out {option} and its file" in maxent.told


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("BetaMultiplier=2.5", "betamultiplier", 2.5),
        ("-b 2 betamultiplier=3", "betamultiplier", 3),
        ("noremoveDuplicates", "removeduplicates", False),
        ("dontextrapolate", "extrapolate", False),
        ("nodoclamp", "doclamp", False),
        ("threshold=TRUE", "threshold", True),
        ("nodata=-1", "nodata", -1),
        ("-n -1", "nodata", -1),
        ("Logistic", "outputformat", "logistic"),
        ("replicatetype=Bootstrap", "replicatetype", "bootstrap"),
        ("-h", "hinge", False),
        ("nohinge -h", "hinge", True),
        ("-J -J", "jackknife", False),
        ("-t a togglelayertype=b", "togglelayertype", ("a", "b")),
        ("redoifexists", "askoverwrite", False),
        ("-B 5", "maximumbackground", 5),
        ("maximumbackground=1e+05", "maximumbackground", 100_000),
        ("samplesfile=a=B.csv", "samplesfile", "a=B.csv"),
        ("-mx512m -Djava.awt.headless=true density.MaxEnt -z -a warnings=false nocache -x", "outputgrids", False),
        ("biasfile=b.asc", "bias_method", "factor"),
        ("biasfile=b.asc biastype=7", "bias_method", "debias"),
        ("debiasaverages=b.asc", "bias_method", "debias"),
        ("priordistribution=b.asc", "bias_method", "factor"),
        ("biasfile=", "bias_method", "none"),
    ],
)
def test_the_grammar(line, name, value):
    assert getattr(parse_arguments(line.split()).flags, name) == value


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("betamultipler=2", "betamultipler=2.*Did you mean betamultiplier"),
        ("-MB 5", "-MB"),
        ("-za", "-za"),
        ("--nodata -1", "sdm's other commands.*Did you mean nodata"),
        ("-s", "-s"),
        ("replicates", "replicates needs a value"),
        ("replicates=2.5", "whole number"),
        ("replicates=0", "replicates=0"),
        ("linear=yes", "true or false"),
        ("outputformat=probit", "cloglog"),
        ("betamultiplier=nan", "betamultiplier"),
        ("betamultiplier=-0.1", "betamultiplier"),
        ("polyhedral", "polyhedral is not supported"),
        ("setfeaturebeta=a:1", "setfeaturebeta is not supported"),
        ("biasfile=b.asc biastype=1", "biastype=1"),
        ("biastype=3", "biasfile"),
        ("factorbiasout=a.asc debiasaverages=b.asc", "factorbiasout and debiasaverages"),
        ("replicates=3 subsample", "randomtestpoints"),
        ("logfile=../log", "logfile"),
        ("density.Getval", "density.Getval"),
    ],
)
def test_a_bad_flag_is_named(line, named):
    with pytest.raises(InputError, match=named):
        parse_arguments(line.split())


def test_every_flag_of_the_jar_is_known_with_its_default_and_letter():
    if not Path(jar := os.environ.get("MAXENT_JAR", "")).is_file():
        pytest.skip("needs MAXENT_JAR set to maxent.jar")
    with zipfile.ZipFile(jar) as archive:
        listed = list(csv.DictReader(io.StringIO(archive.read("density/parameters.csv").decode(), newline="")))
    assert len(listed) > 70
    for row in listed:
        name, default = row["Parameter"].lower(), row["Default"]
        flags = parse_arguments([f"{name}={default}"]).flags
        if not name.startswith("toggle"):
            assert getattr(flags, name, None) == getattr(Flags(), name, None), name
        for letter in row["Abbreviations"]:
            assert (
                name
                in parse_arguments([f"-{letter}", f"-{letter}" if row["Values"] == "boolean" else default]).flags.typed
            )


def test_printversion(sdm):
    assert sdm("maxent", "printversion").stdout == "MaxEnt version 3.4.4\n"
