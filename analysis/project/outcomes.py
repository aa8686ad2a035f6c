"""The columns that a join may have brought from after the time of predicting."""

from analysis.combine.join import Join
from analysis.project.project import Project


def likely_outcomes(project: Project) -> set[str]:
    """A summarised file is mostly one of events, such as claims.

    If the target is one of its summaries, any column may be another record of those events.
    """
    joins = (step for step in project.table_steps if isinstance(step, Join))
    summaries = {each.name for join in joins for each in join.columns if each.statistic}
    return set(project.table.names) if project.choices.target in summaries else summaries
