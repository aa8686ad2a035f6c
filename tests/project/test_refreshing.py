"""Next month's file, on synthetic policies: what is found again, kept, refitted and compared."""

import os
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.metrics import roc_auc_score

import analysis as lw
from analysis.core.progress import Progress
from analysis.data.sources import read_again
from analysis.evaluate.assessment import figures
from analysis.explain.movement import curves, movement
from analysis.export.script import as_script
from analysis.families.regression.results.changes import coefficient_changes
from analysis.prepare.matching import match_rows
from analysis.prepare.partition import Part
from analysis.project import edits
from analysis.project.refreshing import refreshed
from analysis.project.storage import load_project, save_project
from analysis.project.versions import due, refit_all, with_versions
from tests.pricing.policies import policies
from tests.tables import predict

pytestmark = pytest.mark.filterwarnings("ignore::analysis.NoticeWarning")
FRAME = policies(3000).assign(policy_id=np.arange(3000) * 7 + 100_000)
FRAME["claimed"] = np.where(FRAME.claims > 0, "yes", "no")
FRAME["day"] = pd.Timestamp("2020") + pd.to_timedelta(np.arange(3000) // 3, "D")
FIRST, FEW = FRAME.iloc[:2000], ["area", "age", "value"]
NEXT = FRAME.iloc[200:].sample(frac=1, random_state=1)


def table(frame):
    return lw.read(frame)._state.source


def spoilt(frame):
    """A cell of every tenth row has been corrected."""
    return frame.assign(years=frame.years.where(frame.index % 10 > 0, 0.123))


def truth(frame):
    return np.where(frame.index < len(FIRST), frame.index, -1)


@pytest.fixture
def start(tmp_path):
    FIRST.to_csv(path := tmp_path / "policies.csv", index=False)
    return lw.read(path)


def refresh(project, frame, labels=None):
    state = getattr(project, "_state", project)
    frame.to_csv(state.file.path, index=False)
    return refreshed(state, [read_again(state.file, None, Progress()).file], labels, Progress())


def refitted(project):
    refits = refit_all(project, Progress())
    assert not refits.failures
    return with_versions(project, refits)


@pytest.mark.parametrize("identifier", ["kept", "absent", "renumbered"])
def test_rows_are_found_again_when_shuffled_changed_added_and_removed(identifier):
    old, new = FIRST, spoilt(NEXT)
    if identifier == "absent":
        old, new = (each.drop(columns="policy_id") for each in (old, new))
    elif identifier == "renumbered":
        new = new.assign(policy_id=np.arange(len(new)) * 7 + 100_000)
    found = match_rows(table(old), table(new), Progress())
    assert found.earlier.tolist() == truth(new).tolist()
    assert found.changed.tolist() == ((new.index < 2000) & (new.index % 10 == 0)).tolist()
    assert found.key == ("policy_id" if identifier == "kept" else "")


def test_copies_pair_off_in_order_and_other_tables_match_nothing():
    old, new = pd.DataFrame({"a": [*"xxy"], "b": 1}), pd.DataFrame({"a": [*"yxxx"], "b": 1})
    assert match_rows(table(old), table(new), Progress()).earlier.tolist() == [2, 0, 1, -1]
    assert set(match_rows(table(old), table(FIRST), Progress()).earlier) == {-1}
    assert set(match_rows(table(FIRST), table(FRAME.iloc[2000:]), Progress()).earlier) == {-1}


@pytest.mark.parametrize(
    "split",
    [
        lw.Partition(0.2, 0.2),
        lw.Partition(by="random"),
        lw.Partition(by="group", column="town"),
        lw.Partition(by="time", column="day"),
    ],
    ids=lambda split: split.by,
)
def test_every_earlier_row_keeps_its_part_through_two_refreshes_and_saving(start, split, tmp_path):
    start.partition = split
    old = start.fit("tree", "claimed", predictors=FEW)._model
    middle = refresh(start, spoilt(NEXT)).project
    known = truth(NEXT) >= 0
    assert middle.parts[known].tolist() == old.parts[NEXT.index[known]].tolist()
    held = np.mean(middle.parts[~known] == Part.TEST)
    if split.by == "time":
        assert held == 1  # or the model would train on what came after its test
    elif split.by == "group":
        assert pd.Series(middle.parts).groupby(NEXT.town.to_numpy()).nunique().max() == 1
    else:
        assert held == pytest.approx(split.test_share, abs=0.01)
    save_project(middle, tmp_path / "p.leafwise")
    last = refitted(refresh(load_project(tmp_path / "p.leafwise"), FRAME.iloc[200:]).project)
    assert last.model("Tree 1 v2").parts[NEXT.index - 200].tolist() == middle.parts.tolist()


def test_a_project_moves_with_its_file_and_notices_only_real_changes(start, tmp_path):
    (tmp_path / "work").mkdir()
    start.save(tmp_path / "work" / "p")
    moved = shutil.move(tmp_path, tmp_path.with_name(f"{tmp_path.name}-moved"))
    file = load_project(moved / "work" / "p.leafwise").file
    assert file.path == moved / "policies.csv" and not file.has_changed()
    os.utime(file.path, (5, 5))
    assert not file.has_changed() and read_again(file, None, Progress()).file is file
    spoilt(FIRST).to_csv(file.path, index=False)
    assert file.has_changed()
    file.path.unlink()
    assert file.is_lost and read_again(file, None, Progress()).file is file


def test_rows_that_were_left_out_by_number_are_not_left_out_of_a_changed_file(start):
    file = lw.read(start._state.file.path, skip_rows=[5])._state.file
    NEXT.to_csv(file.path, index=False)
    fresh = read_again(file, None, Progress())
    assert fresh.file.table.row_count == len(NEXT) and "by their numbers" in fresh.remarks[0]


def test_refit_all_keeps_what_was_done_by_hand_also_where_a_level_is_renamed(start, tmp_path):
    splits = [lw.Split(1, "area", left=["B", "C"]), lw.Split(2, "age", below=40)]
    start.fit("tree", "claimed", predictors=FEW, splits=splits).label(4, "Young").cutoff = 0.21
    start.fit("tree", "claimed", predictors=FEW, cp=0, name="Pruned").resize(leaves=1)
    areas = lw.Grouping("area", groups=[["A", "B"], ["C"]])
    counts = start.fit("glm", "claims", predictors=FEW, exposure="years")
    counts.edit(lw.Edit([areas], [0, 0.25, 0.5])).refit_on_all_rows("Final")
    severity = start.fit_severity("cost", "claims")
    start.fit("frequency_severity", frequency=counts, severity=severity, name="Price")
    before = load_project(start.save(tmp_path / "p"))
    plan = refresh(before, NEXT.replace({"area": {"C": "Centre"}}))
    assert plan.labels == {"area": {"Centre": "C"}} and not plan.lost
    assert "1,800 rows. New: 1,000. Gone: 200." in plan.rows
    after = refitted(plan.project)
    for old in before.models:
        assert after.model(old.name).fitted is old.fitted
    new = {old: after.model(name) for name, old in after.versions.items()}
    assert set(new) == {"Tree 1", "Pruned", "GLM 1", "Final", "Severity 1", "Price"}
    assert not due(after) and not any(map(after.staleness, new.values()))
    assert after.selected == "Price v2" and new["Final"].final and new["Pruned"].fitted.size == 1
    assert [x.name for x in new["Price"].fitted.components] == ["GLM 1 v2", "Severity 1 v2"]
    leaves = new["Tree 1"].fitted.leaf_columns(new["Tree 1"].values(after.source))[0]
    young = np.take(leaves.levels, leaves.values) == "Young"
    sure = NEXT.age.notna() & NEXT.area.notna()
    assert young[sure].tolist() == (NEXT.area.isin(["B", "C"]) & (NEXT.age < 40))[sure].tolist()
    assert new["Tree 1"].cutoff == 0.21
    cases = table(pd.DataFrame({"area": ["A", "B", "Centre"], "age": 30, "value": 1, "years": 1}))
    rates = predict(new["GLM 1"], cases)
    np.testing.assert_allclose(rates / rates[0], np.exp([0, 0, 0.25]))


def test_versions_follow_renaming_and_deleting_and_a_failure_stops_no_other(start):
    start.fit("tree", "claimed", predictors=FEW)
    start.fit("logistic", "claimed", predictors=["band"])
    second = refresh(start, NEXT.drop(columns="band")).project
    refits = refit_all(second, Progress())
    assert len(refits.failures) == 1 and "Logistic 1" in refits.failures[0]
    second = edits.rename_model(with_versions(second, refits), "Tree 1 v2", "Live")
    third = refitted(refresh(second, FRAME).project)
    assert third.versions == {"Live": "Tree 1", "Live v2": "Live", "Logistic 1 v2": "Logistic 1"}
    assert edits.remove_model(third, "Live").versions["Live v2"] == "Tree 1"
    assert [x.name for x in due(edits.remove_model(third, "Live v2"))] == ["Live"]


def test_old_against_new_is_statsmodels_on_each_table(start):
    whole = FRAME.dropna(subset=FEW)
    first, then = whole[whole.index < 2000], whole[(whole.area != "A") | (whole.index % 4 == 0)]
    first = first[(first.area == "A") | (first.index % 3 == 0)]  # so that the base level changes
    first.to_csv(start._state.file.path, index=False)
    project = lw.read(start._state.file.path)
    project.fit("glm", "claims", predictors=["area", "age"], exposure="years")
    after = refitted(refresh(project, then.replace({"area": {"C": "c"}})).project)
    old, new = after.model("GLM 1"), after.model("GLM 1 v2")
    found, changes = movement(old, new, None, Progress()), coefficient_changes(old, new)
    base = next(x.label for x in changes if x.after == 0)[-1]
    assert base != "A"
    formula, poisson = f"claims ~ C(area, Treatment('{base}')) + age", sm.families.Poisson()
    fits = [
        smf.glm(formula, rows, family=poisson, exposure=rows.years).fit(tol=1e-12)
        for rows in (first.iloc[old.rows], then.iloc[new.rows])
    ]
    estimates = np.array([(x.before, x.after) for x in changes if x.after != 0]).T
    np.testing.assert_allclose(np.sort(estimates), [np.sort(x.params) for x in fits], 1e-5)
    rates = [each.predict(then, exposure=1).to_numpy() for each in fits]
    np.testing.assert_allclose(found.moves, rates[1] / rates[0] - 1, atol=1e-6)
    assert found.tested == np.sum(new.parts == Part.TEST) and found.columns[0] == "area"
    by_age = curves(found, "age")
    slopes = np.diff(np.log([by_age.before, by_age.after])) / np.diff(by_age.values.values)
    np.testing.assert_allclose(slopes.T - [each.params["age"] for each in fits], 0, atol=1e-7)


def test_no_figure_is_on_rows_that_the_old_model_was_trained_on(start):
    start.fit("forest", "claimed", predictors=FEW, trees=5, name="Forest")
    project = refresh(start, NEXT).project
    after = refitted(replace(project, partition=replace(project.partition, earlier="", seed=9)))
    old, new = after.model("Forest"), after.model("Forest v2")
    found = movement(old, new, None, Progress())
    fair = (new.parts == Part.TEST) & ~NEXT.index.isin(old.rows)
    assert 0 < found.tested == fair.sum() < np.sum(new.parts == Part.TEST)
    scores = predict(old, after.source)[fair, old.event]
    expected = roc_auc_score(NEXT.claimed[fair] == old.outcome.classes[old.event], scores)
    assert figures(old, found.results[0])["auc"] == pytest.approx(expected)


def test_a_correction_follows_a_renamed_level_and_is_in_the_script(start, tmp_path, monkeypatch):
    row = FIRST.iloc[300:].query("area == 'C'").index[0]
    start.fit("tree", "claimed", predictors=FEW)
    start.correct({"policy_id": FIRST.policy_id[row]}, "area", "A")
    assert "before the table was corrected" in start._state.staleness(start["Tree 1"]._model)
    after = refresh(start, NEXT.replace({"area": {"C": "Centre"}})).project
    assert "an earlier reading" in after.staleness(after.model("Tree 1"))
    assert after.source["area"].text(NEXT.index.get_loc(row)) == "A"
    monkeypatch.setattr("sys.argv", ["script", str(after.file.path)])
    exec(as_script(after := refitted(after)), space := {})
    again = space["project"]._state.model("Tree 1 v2")
    assert again.parts.tolist() == after.parts.tolist()
    assert again.source["area"].values.tolist() == after.source["area"].values.tolist()


@pytest.mark.parametrize("order", ["same", "shuffled"])
def test_rows_are_found_without_an_identifier_when_whole_columns_have_moved_on(order):
    old = FIRST.drop(columns=["policy_id"])
    new = FRAME.drop(columns=["policy_id"]).assign(age=FRAME.age + 1, years=FRAME.years * 1.03)
    new = new if order == "same" else new.iloc[200:].sample(frac=1, random_state=2)
    found = match_rows(table(old), table(new), Progress())
    assert np.mean(found.earlier == truth(new)) > 0.99 and not found.is_doubtful
    others = match_rows(table(old), table(FRAME.iloc[2000:][old.columns]), Progress())
    assert np.mean(others.earlier >= 0) < 0.01 and others.is_doubtful


def test_a_level_is_taken_as_renamed_only_if_its_rows_or_its_spelling_show_it(tmp_path):
    months = np.array(["Jan", "Feb", "Mar", "Apr"])[FRAME.index // 750]
    frame = FRAME.assign(month=months, period=[f"2024-Q{at}" for at in FRAME.index // 750])
    frame.iloc[:2250].to_csv(path := tmp_path / "policies.csv", index=False)
    project, later = lw.read(path), frame.iloc[750:]
    assert refresh(project, later).labels == {}
    renamed = later.assign(month=later.month.replace("Feb", "Second"))
    assert refresh(project, renamed).labels == {"month": {"Second": "Feb"}}


def test_a_lost_predictor_is_announced_and_left_out_of_the_new_versions(start):
    start.fit("glm", "claimed", predictors=FEW)
    plan = refresh(start, NEXT.drop(columns=["age"]))
    assert "Models that use “age” will be refitted without." in plan.lost
    refits = refit_all(plan.project, Progress())
    assert not refits.failures and refits.made[0][1][-1].roles.predictors == ("area", "value")


def test_a_correction_that_names_its_old_value_passes_over_a_file_without_it(start):
    was = FIRST.age[0]
    for row, old in (({"policy_id": 1}, was), (0, was + 1)):
        with pytest.warns(lw.NoticeWarning, match="passed over"):
            assert start.correct(row, "age", 99, was=old).table.age[0] == was
    assert start.correct({"policy_id": 100_000}, "age", 99, was=was).table.age[0] == 99
