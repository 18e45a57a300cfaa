import subprocess
import sys
from pathlib import Path

import duckdb
import numpy
import pandas
import polars
import pyarrow
import pytest
import smtquery
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import cross_val_predict

SETS = "SELECT benchmark, count(*) AS n FROM instances GROUP BY 1 ORDER BY 1"
SIZES = [("equations", 13), ("other", 2), ("programs", 10), ("validators", 8)]


def test_each_library_reads_the_same_result(db):
    result = db.sql(SETS)
    assert duckdb.sql("SELECT * FROM result").fetchall() == SIZES
    assert polars.DataFrame(result).rows() == result.to_polars().rows() == SIZES
    assert pyarrow.table(result).to_pylist() == result.to_pylist() == list(result)
    assert list(result.to_pandas().itertuples(index=False, name=None)) == SIZES
    assert (len(result), result.columns) == (4, ["benchmark", "n"])
    assert db.sql(f"{SETS} LIMIT 0").to_pandas().columns.tolist() == ["benchmark", "n"]


def test_an_endless_result_streams_and_shows_its_first_rows(db):
    result = db.sql("SELECT '<b>' AS t, value FROM generate_series(1, 1000000000000)")
    assert pyarrow.RecordBatchReader.from_stream(result).read_next_batch()["value"][0].as_py() == 1
    assert "The first 20 rows" in repr(result)
    assert "<td>&lt;b&gt;</td>" in result._repr_html_()


def test_no_other_library_is_needed(db):
    program = """
import sys
sys.modules.update(dict.fromkeys(["numpy", "pandas", "polars", "pyarrow", "typing_extensions"]))
import smtquery
db = smtquery.open("store")
db.register("mine", {"set": ["other"]})
print(db.sql("SELECT count(*) AS n FROM instances JOIN mine m ON benchmark = m.set").to_pylist(), db.features().shape[0])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[{'n': 2}] 33\n"


def test_parameters_need_no_quoting(db):
    odd = "it's; DROP TABLE instances --"
    expected = [{"t": odd, "n": 2}]
    query = "SELECT {} AS t, count(*) AS n FROM instances WHERE benchmark = {}"
    assert db.sql(query.format("?", "?"), [odd, "other"]).to_pylist() == expected
    assert db.sql(query.format("$2", "$1"), ("other", odd)).to_pylist() == expected
    assert db.sql(query.format("$text", "$own"), text=odd, own="other").to_pylist() == expected
    with pytest.raises(smtquery.UsageError, match="own"):
        db.sql(query.format("$text", "$own"), {"text": odd})


@pytest.mark.parametrize("make", [pandas.DataFrame, polars.DataFrame, pyarrow.table, dict])
def test_a_registered_frame_can_be_joined_and_replaced(db, make):
    for weight in 1, 3:
        db.register("Weights", make({"benchmark": ["other", "programs"], "weight": [weight, 0]}))
        assert db.sql("SELECT sum(weight) AS w FROM instances JOIN weights USING (benchmark)").to_pylist() == [
            {"w": 2 * weight}
        ]
    with pytest.warns(smtquery.SmtqueryWarning, match="hides"):
        db.register("nodes", make({"a": [1]}))


def test_scikit_learn_takes_features_and_runtimes_as_they_are(db):
    features = db.features("equations:quadratic")
    runtimes = db.runtimes("equations:quadratic", solvers=["Bounded", "Nielsen"], timeout=0.5)
    assert features.names == runtimes.names == features.to_pandas().index.tolist()
    assert features["bytes"].tolist() == [row["bytes"] for row in db.qlang("Select bytes From equations:quadratic")]
    assert numpy.asarray(runtimes)[features.names.index("equations:quadratic:no-rotation.smt2"), 1] < 0.5
    assert cross_val_predict(RandomForestRegressor(3), features, runtimes, cv=2).shape == (5, 2)
    with pytest.warns(smtquery.IncompleteWarning, match="8 instances"):
        assert numpy.isnan(db.runtimes("equations", solvers="Nielsen", no_solve=True)).sum() == 8


def test_results_are_imported_compared_exported_and_learnt_from(db, checkout):
    names = [row["name"] for row in db.qlang("Select Name From *")]
    rows = [f"{name},old,sat,1" for name in names]
    rows += [f"{name},new,sat,{0.5 if name.startswith('validators') else 5}" for name in names]
    Path("r.csv").write_text("\n".join(["instance,solver,result,seconds", *rows]))
    assert "66 runs added" in db.import_results("r.csv", timeout=10).summary
    diff = db.diff("old@r", "new@r", from_="equations", where="True", by="family")
    assert diff.columns[0] == "family"
    assert sum(row["slower"] for row in diff) == len(diff.details) > 0
    assert db.export("Select Name From other", "names.csv").files == [Path("names.csv")]
    with pytest.warns(smtquery.SmtqueryWarning, match="only one answer on 1 instance"):
        assert db.train_selector("model.json", ["old@r", "new@r"])["instances"] == 33
    assert "old@r" in db.predict("model.json", checkout / "data/other/bits.smt2")[0].plan
    assert db.check(checkout / "data/other").to_pandas()["status"].tolist() == ["ok", "ok"]


def test_a_plot_shows_itself_even_after_its_file_has_changed(db):
    plot = db.qlang("Extract MatchingPie From * Where hasRegex", title="First")
    db.qlang("Extract MatchingPie From * Where hasRegex", title="Second")
    assert "First" in plot._repr_svg_()
    assert "data:image/svg+xml" in plot._repr_html_()


def test_errors_have_their_classes_and_diagnostics_are_warnings(db):
    with pytest.raises(smtquery.UsageError, match="the nearest is `hasRegex`"):
        db.qlang("Select Name From * Where hasRegx")
    with pytest.raises(TypeError, match="timout"):
        db.qlang("Select Name From *", timout=1)
    with pytest.raises(smtquery.FileError, match="nowhere.csv"):
        db.import_results("nowhere.csv")
    with pytest.raises(smtquery.StoreError):
        smtquery.open("nowhere", create=False).sql("SELECT 1")
    Path("bad.smt2").write_text("(")
    with pytest.warns(smtquery.IncompleteWarning, match="bad.smt2:1:1") as caught:
        assert len(db.ingest("bad.smt2").unreadable) == 1
    assert caught[0].filename == __file__
    with pytest.warns(smtquery.SmtqueryWarning, match="the nearest is `QF_S`"):
        db.qlang("Select Name From * Where logic = QF_Z")
