"""elapid's side of the map benchmark. Run it with the Python that has elapid.

Usage: python map_elapid.py fit LAYERS RECORDS.csv MODEL
       python map_elapid.py map LAYERS MODEL OUTPUT.tif
"""

import sys
from pathlib import Path

import elapid
import pandas as pd

if __name__ == "__main__":
    job, folder, source, target = sys.argv[1:]
    paths = sorted(str(path) for path in Path(folder).glob("*.tif"))
    names = [Path(path).stem for path in paths]
    if job == "fit":
        records = pd.read_csv(source)
        presences = elapid.xy_to_geoseries(records.longitude, records.latitude)
        points = elapid.stack_geodataframes(presences, elapid.sample_raster(paths[0], 10_000), add_class_label=True)
        table = elapid.annotate(points, paths, labels=names, drop_na=True, quiet=True)
        model = elapid.MaxentModel()
        model.fit(table[names].to_numpy(), table["class"].to_numpy(), categorical=[names.index("biome")])
        elapid.save_object(model, target)
    else:
        elapid.apply_model_to_rasters(elapid.load_object(source), paths, target, quiet=True)
