from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.features.terms import Term
from maxent_sdm.model.exponent import Exponent
from maxent_sdm.model.model import Member, Model
from maxent_sdm.model.scales import Calibration
from maxent_sdm.store.lambdas import lambdas_text, name_fault, read_lambdas, write_lambdas

SEEDED = settings(derandomize=True, deadline=None, max_examples=60, database=None)
TEXT = """\
(soil=2.0), 0.5, 0.0, 1.0
heat, 1.0, 0.0, 10.0
rain, 0.0, 1.0, 3.0
heat^2, -2.0, 0.0, 100.0
heat*rain, 1.5E-1, 0.0, 20.0
(4.0<heat), 0.25, 0.0, 1.0
'heat, 3.0, 6.0, 10.0
`rain, -1.0, 1.0, 2.0
linearPredictorNormalizer, 2.0
densityNormalizer, 500.0
numBackgroundPoints, 1000
entropy, 6.5
"""


def read_text(folder, text):
    (folder / "frog.lambdas").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_lambdas(folder / "frog.lambdas")


def test_every_feature_type_has_its_value_with_and_without_clamping(tmp_path):
    model = read_text(tmp_path, TEXT)
    values = {"heat": np.array([4.0, 12, 12]), "rain": np.array([1.5, 0, 3]), "soil": np.array([2.0, 9, 1])}
    inside = 0.5 + 0.4 - 2 * 0.16 + 0.15 * 0.3 + 0.25 - 0.5
    clamped = [inside, 1 - 2 + 0.15 * 0.5 + 0.25 + 3 - 1, 1 - 2 + 0.15 + 0.25 + 3]
    free = [inside, 1.2 - 2.88 + 0.25 + 4.5 - 2, 1.2 - 2.88 + 0.15 * 1.8 + 0.25 + 4.5]
    for clamp, exponent in ((True, clamped), (False, free)):
        raw = np.exp(np.array(exponent) - 2) / 500
        assert model.predict(values, "raw", clamp) == pytest.approx(raw)
        assert model.predict(values, "cloglog", clamp) == pytest.approx(1 - np.exp(-raw * np.exp(6.5)))
    assert model.species == "frog"
    assert model.variables == (Variable("heat"), Variable("rain"), Variable("soil", True))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_is_read(tmp_path, encoding):
    text = TEXT.replace("heat", "température").replace("\n", "\r\n") + "\r\n"
    assert read_text(tmp_path, text.encode(encoding)).names == ("rain", "soil", "température")


def test_a_fractional_class_matches_in_32_and_64_bits(tmp_path):
    model = read_text(tmp_path, TEXT.replace("soil=2.0", "soil=0.10000000149011612"))
    values = {"heat": np.zeros(3), "rain": np.full(3, 3.0), "soil": np.array([0.1, float(np.float32(0.1)), 0.2])}
    assert model.exponent(values) == pytest.approx([0.5, 0.5, 0])
    assert lambdas_text(model).count("soil") == 1


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("heat, 1.0,", "heat, one,", 2, "not a finite number"),
        ("heat, 1.0,", "heat, NaN,", 2, "not a finite number"),
        ("heat, 1.0,", "heat, 1,0,", 2, "three numbers"),
        ("-2.0, 0.0, 100.0", "-2.0", 4, "three numbers"),
        ("heat^2", "heat^p", 4, "not a linear"),
        ("(4.0<heat)", "(4.0<heat", 6, "not a linear"),
        ("(4.0<heat)", "(x<heat)", 6, "not a finite number"),
        ("6.0, 10.0", "10.0, 10.0", 7, "must rise"),
        ("`rain", "`soil", 8, "both as classes"),
        ("heat^2", "heat", 4, "second linear line"),
        ("500.0", "0.0", 10, "above zero"),
        ("entropy, 6.5\n", "", 11, "cut short"),
        ("entropy, 6.5\n", "entropy, 6.5\nentropy, 6.5\n", 13, "twice"),
        (TEXT, "", 1, "cut short"),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(tmp_path, old, new, line, cause):
    with pytest.raises(InputError, match=rf"frog\.lambdas, line {line}: .*{cause}"):
        read_text(tmp_path, TEXT.replace(old, new))


@st.composite
def models(draw):
    name = st.text(st.characters(codec="utf-8"), min_size=1, max_size=6).filter(lambda text: not name_fault(text))
    *names, classes = draw(st.lists(name, min_size=3, max_size=5, unique=True))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    ranges = {name: tuple(np.sort(random.normal(size=2) * 10.0 ** random.integers(-6, 9))) for name in names}
    terms = [Term("indicator", classes, code, code, 0) for code in (-1.0, 0.0, 12.0)]
    terms.append(Term("product", names[0], -3.0, 4e9, 0, names[1]))
    for name, (low, high) in ranges.items():
        knot = random.uniform(low, high)
        terms += [Term("linear", name, low, high, 0), Term("quadratic", name, 0.0, max(low**2, high**2), 0)]
        terms += [Term("hinge", name, knot, high, 0), Term("reverse_hinge", name, low, knot, 0)]
        terms.append(Term("threshold", name, knot, knot, 0))
    chosen = draw(st.lists(st.sampled_from(terms), unique=True))
    weighted = tuple(replace(term, weight=random.normal() * 10.0 ** random.integers(-9, 2)) for term in chosen)
    calibration = Calibration(random.normal(8, 3), random.uniform(1, 9), 10_000)
    variables = tuple(Variable(name, name == classes) for name in sorted([*names, classes]))
    return Model("frog", variables, (Member(Exponent(weighted, ranges), calibration),), calibration)


@SEEDED
@given(models())
def test_a_model_survives_the_round_trip_exactly(tmp_path_factory, model):
    path = tmp_path_factory.getbasetemp() / "frog.lambdas"
    write_lambdas(path, model)
    again = read_lambdas(path)
    before, after = (each.members[0].exponent for each in (model, again))
    assert (set(after.terms), after.ranges, again.variables) == (set(before.terms), before.ranges, model.variables)
    assert vars(again.calibration) == vars(model.calibration)
    # The count of parameters, as ENMeval and kuenm make it.
    lines = path.read_text(encoding="utf-8").split("\n")[:-5]
    assert sum(line.split(", ")[1] != "0.0" for line in lines) == model.term_count
