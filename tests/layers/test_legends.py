"""Rasters whose classes have names."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pyogrio import raw

from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.layers.pairing import open_for_model, open_with_scenarios
from maxent_sdm.layers.stack import open_layers
from tests.support.rasters import whole, write_raster

KINDS = np.tile([0, 0, 1, 1, 2, 2], (4, 1))
TODAY = {1: "crop", 2: "forêt", 7: "grass"}


def write_notes(path, band):
    text = f'<PAMDataset><PAMRasterBand band="1">{band}</PAMRasterBand></PAMDataset>'
    path.with_name(f"{path.name}.aux.xml").write_text(text, encoding="utf-8")


def write_classes(path, names, form="table"):
    """The nth class lies on the same cells in every file."""
    write_raster(path, np.array(list(names))[KINDS], dtype="uint8", nodata=255)
    if form == "table":
        fields = "".join(
            f'<FieldDefn index="{at}"><Name>{name}</Name><Type>{kind}</Type><Usage>0</Usage></FieldDefn>'
            for at, (name, kind) in enumerate([("value", 0), ("cover", 2)])
        )
        rows = "".join(f'<Row index="{at}"><F>{code}</F><F>{names[code]}</F></Row>' for at, code in enumerate(names))
        write_notes(path, f"<GDALRasterAttributeTable>{fields}{rows}</GDALRasterAttributeTable>")
    elif form == "categories":
        categories = "".join(f"<Category>{names.get(code, '')}</Category>" for code in range(max(names) + 1))
        write_notes(path, f"<CategoryNames>{categories}</CategoryNames>")
    elif form == "arcgis":
        columns = [np.array(list(names), "i4"), np.array(list(names.values()), object)]
        raw.write(f"{path}.vat.dbf", None, columns, ["Value", "Class"], driver="ESRI Shapefile")
    return path


@pytest.mark.parametrize("form", ["table", "categories", "arcgis"])
def test_classes_pair_by_name(tmp_path, form):
    now = write_classes(tmp_path / "now/cover.tif", TODAY, form)
    later = write_classes(tmp_path / "later/cover.tif", {3: "Crop", 1: "forêt", 2: "grass"}, form)
    fitted = open_layers(now)
    assert fitted.layers[0].variable == Variable("cover", True, legend=tuple(TODAY.items()))
    assert_array_equal(whole(open_for_model(later, [fitted.layers[0].variable])), whole(fitted))
    stack, _ = open_with_scenarios(now, {"a": later}, [Variable("cover", True)])  # a model that knows no names
    assert_array_equal(whole(stack, "a/cover"), whole(fitted))
    from_table = Variable("cover", True, ("grass", "forêt", "crop"))
    assert_array_equal(whole(open_for_model(later, [from_table])), 2 - KINDS)


def test_without_names_classes_pair_by_code_and_a_new_name_is_a_new_class(tmp_path, told):
    variables = [Variable("cover", True, legend=tuple(TODAY.items()))]

    def codes(folder, names, form="table"):
        return whole(open_for_model(write_classes(tmp_path / folder / "cover.tif", names, form), variables))[0, ::2]

    assert codes("bare", {7: "", 2: "", 1: ""}, None).tolist() == [7, 2, 1] and not told()
    assert codes("new", TODAY | {7: "town"}).tolist() == [1, 2, 8] and "new classes town, and lacks grass" in told()
    with pytest.raises(InputError, match="none of the names"):
        codes("foreign", {1: "Acker", 2: "Wald", 7: "Wiese"})


def test_a_quantity_may_name_a_few_codes(tmp_path):
    path = write_raster(tmp_path / "snow.tif", np.add.outer(np.arange(20), np.arange(20)), dtype="uint8", nodata=255)
    write_notes(path, "<CategoryNames><Category>none</Category></CategoryNames>")
    assert open_layers(path).layers[0].variable == Variable("snow")


def test_statistics_beside_a_layer_are_none_of_its_files(tmp_path):
    path = write_raster(tmp_path / "a.tif", KINDS)
    write_notes(path, '<Metadata><MDI key="STATISTICS_MEAN">1</MDI></Metadata>')
    assert open_layers(path).files == (path,)
    write_notes(path, "<NoDataValue>2</NoDataValue>")
    assert len(open_layers(path).files) == 2
