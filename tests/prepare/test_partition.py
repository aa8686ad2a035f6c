"""Splits of synthetic rows."""

import numpy as np
import pytest

from analysis.core.errors import InputError
from analysis.data.roles import RoleChoices
from analysis.data.table import number_column
from analysis.prepare.partition import Part, Partition, SplitBy
from analysis.project.overview import part_means
from analysis.project.project import Project
from tests.tables import table_of


def test_a_numeric_target_is_stratified():
    target = number_column("y", np.arange(2000) ** 3)
    parts = Partition(0.25, 0.25).assign(target).reshape(20, 100)
    assert np.abs((parts == Part.TEST).sum(axis=1) - 25).max() <= 1
    assert np.bincount(parts.ravel()).tolist() == [1000, 500, 500]


def test_the_oldest_rows_train_and_a_period_stays_whole():
    years = number_column("year", [3, 1, 2, 1, 3, np.nan, 1, 2])
    parts = Partition(0.3, 0.3, by=SplitBy.TIME, column="year").assign(None, years)
    assert parts.tolist() == [2, 0, 1, 0, 2, Part.UNUSED, 0, 1]
    with pytest.raises(InputError, match="too few different values"):
        Partition(by=SplitBy.TIME, column="year").assign(None, number_column("year", [1, 1]))


def test_groups_stay_whole():
    groups = number_column("g", np.arange(200) % 20)
    parts = Partition(by=SplitBy.GROUP, column="g").assign(None, groups).reshape(10, 20)
    assert (parts == parts[0]).all() and np.sum(parts[0] == Part.TEST) == 6


def test_each_part_has_its_weighted_rate():
    table = table_of(y=[1, 3, 2, 9], years=[1, 2, 4, 0], w=[2, 1, 1, 1], part=list("aabb"))
    partition = Partition(by=SplitBy.COLUMN, column="part", test_values=("b",))
    project = Project("", table, choices=RoleChoices("y", "w", "years"), partition=partition)
    found = part_means(project)
    assert (found.parts, found.title, found.means) == ((0, 2), "Rate", (5 / 4, 2 / 4))
