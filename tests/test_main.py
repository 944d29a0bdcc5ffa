import graphlib
import subprocess
import sys

import grimp

INTERRUPTED_WHILE_LOADING = """
import sys

class Interrupt:
    def find_spec(self, name, *_):
        if name == "click":
            raise KeyboardInterrupt

sys.meta_path.insert(0, Interrupt())
from maxent_sdm.__main__ import start
start()
"""


def test_an_early_ctrl_c_prints_no_traceback():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED_WHILE_LOADING], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "Interrupted.\n")


def test_only_fit_advises_resume(sdm, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("maxent_sdm.commands.simulate.simulate", full_disk)
    monkeypatch.setattr("maxent_sdm.commands.fit.run.fit_run", full_disk)
    assert "--resume" not in sdm("simulate", "--output", tmp_path, exits=1).stderr
    assert "--resume" in sdm("fit", "--occurrences", "a", "--background", "b", "--output", tmp_path, exits=1).stderr


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("maxent_sdm", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(graphlib.TopologicalSorter(imports).static_order()) == graph.modules
