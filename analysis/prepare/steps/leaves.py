"""A tree's leaves as a column."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from analysis.core.wording import counted
from analysis.data.table import Table
from analysis.prepare.expression import Constant, Expression, IfElse, Lookup, Ref, call
from analysis.prepare.step import Step
from analysis.prepare.steps.computed import ComputedStep


@dataclass(frozen=True)
class Question:
    """A split or a surrogate. With neither a cut nor levels, any value goes left."""

    column: str
    cut: float | None = None
    below_goes_left: bool = True
    left: tuple[str, ...] = ()
    right: tuple[str, ...] = ()
    others_go_left: bool | None = None  # levels in no list; None leaves them to the next question
    undecided: tuple[str, ...] = ()  # levels that are left to the next even so

    def goes_left(self, value: Expression) -> Expression:
        """1, 0, or missing where it cannot tell."""
        if self.cut is not None:
            return call("<" if self.below_goes_left else ">=", value, self.cut)
        if not (self.left or self.right):
            return call("=", value, value)
        answers = ((self.left, 1.0), (self.right, 0.0), (self.undecided, None))
        sides = tuple((name, answer) for names, answer in answers for name in names)
        others = None if self.others_go_left is None else float(self.others_go_left)
        return Lookup(value, sides, Constant(others))


@dataclass(frozen=True)
class Fork:
    questions: tuple[Question, ...]  # the first that can tell decides
    majority_goes_left: bool

    def goes_left(self, value_of: Callable[[str], Expression]) -> Expression:
        answers = (each.goes_left(value_of(each.column)) for each in self.questions)
        return call("coalesce", *answers, float(self.majority_goes_left))


@dataclass(frozen=True)
class KeepLeaves(ComputedStep):
    """The tree stays as it was when the step was made."""

    tag = "leaves"
    name: str
    target: str  # that the tree was grown for
    forks: tuple[Fork | None, ...]  # in preorder, with None for a leaf
    leaves: tuple[str, ...]
    categories: tuple[str, ...] = ()  # the columns that it reads as labels

    @property
    def reads(self) -> tuple[str, ...]:
        questions = (each for fork in self.forks if fork for each in fork.questions)
        return tuple(dict.fromkeys(each.column for each in questions))

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.target,)

    @property
    def shaped_by(self) -> str:
        return self.target

    @property
    def writes(self) -> tuple[str, ...]:
        return (self.name,)

    def expressions(self, table: Table) -> Mapping[str, Expression]:
        forks, leaves = iter(self.forks), iter(self.leaves)

        def value_of(name: str) -> Expression:
            return call("label" if name in self.categories else "number", Ref(name))

        def branch() -> Expression:
            if (fork := next(forks)) is None:
                return Constant(next(leaves))
            return IfElse(fork.goes_left(value_of), branch(), branch())

        return {self.name: branch()}

    def describe(self) -> str:
        leaves = counted(len(self.leaves), "leaf", "leaves")
        return f"Keep the {leaves} of a tree for {self.target} as {self.name}"


STEPS: tuple[type[Step], ...] = (KeepLeaves,)
