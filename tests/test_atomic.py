import pytest

from maxent_sdm.atomic import check_output_file, publish, replacing, staging
from maxent_sdm.errors import InputError


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    (tmp_path / "a.csv").write_text("earlier")
    with pytest.raises(ZeroDivisionError), replacing(tmp_path / "a.csv") as partial:
        partial.write_text("half")
        raise ZeroDivisionError
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.csv": "earlier"}


def test_only_published_files_leave_the_staging_folder(tmp_path):
    with staging(tmp_path) as staged:
        (staged / "plots").mkdir()
        (staged / "plots/whole.png").write_text("whole")
        (staged / "half.csv").write_text("half")
        publish(staged, ["plots/whole.png"], tmp_path)
    assert sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*")) == ["plots", "plots/whole.png"]


def test_an_earlier_result_needs_overwrite_and_an_input_is_never_replaced(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("earlier")
    check_output_file(path, overwrite=True)
    with pytest.raises(InputError, match=r"already exists\. Add redoifexists"):
        check_output_file(path, overwrite=False, advice="Add redoifexists.")
    with pytest.raises(InputError, match="is an input"):
        check_output_file(path, overwrite=True, inputs=[tmp_path / ".." / tmp_path.name / "a.csv"])
