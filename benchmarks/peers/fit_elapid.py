"""Fit every species with elapid's defaults. Run with the Python that has elapid: fit_elapid.py SAMPLES BACKGROUND."""

import sys

import elapid
import pandas as pd

samples, background = (pd.read_csv(path) for path in sys.argv[1:])
for _, presences in samples.groupby("species"):
    sites = pd.concat([presences, background], ignore_index=True)
    elapid.MaxentModel().fit(sites.iloc[:, 3:], (sites.species != "background").astype(int))
