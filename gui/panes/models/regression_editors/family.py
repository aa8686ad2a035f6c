"""Which families suit the target, and why the others do not."""

from functools import partial

from analysis.core.errors import InputError
from analysis.core.settings import Choice
from analysis.core.wording import quoted
from analysis.families.regression.distributions import TRAITS
from analysis.families.regression.results.advice import Advice, family_advice
from analysis.families.regression.settings import POWER
from analysis.models.registry import family_of
from gui.panes.models.draft import DraftView
from gui.widgets.basic import STRETCH, clear, column, label, row, show_text, tool
from gui.workbench import Workbench


class FamilyAdvice(DraftView):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.holds, self._buttons = label(wrap=True), row()
        self.warning, self.others = label(look="warning", wrap=True), label(look="muted", wrap=True)
        self.setLayout(column(self.warning, self.holds, self._buttons, self.others, gap=4))

    def _advice(self) -> Advice | None:
        project, overview = self.bench.project, self.bench.overview()
        if overview is None or (name := project.choices.target) is None:
            return None
        try:
            power = float(POWER.parse(self.settings.get(POWER.name, POWER.default)))
        except InputError:
            power = float(POWER.default)
        roles = bool(project.choices.exposure), bool(project.choices.weights)
        target, parts, rest = project.table[name], project.parts, (len(overview.classes), power)
        return self.bench.derived(
            "family advice",
            None,
            (target, project.prepared, rest, roles),
            lambda _: family_advice(target, parts, *rest, *roles),
        )

    def refresh(self) -> None:
        declared = {each.name: each for each in family_of(self.bench.kind).settings}
        choice = declared.get("family")
        offered = [name for name in TRAITS if isinstance(choice, Choice) and name in choice.options]
        advice, chosen = self._advice() if offered else None, self.settings.get("family")
        if not self.is_new("advice", advice, offered, chosen):
            return
        clear(self._buttons)
        if advice is None:
            for each in (self.warning, self.holds, self.others):
                each.hide()
            return
        suggested = [name for name in advice.suggested if name in offered]
        for name in suggested:
            traits, choose = TRAITS[name], partial(self.bench.redraft, family=name)
            self._buttons.addWidget(tool(traits.title, choose, f"For {traits.purpose}"))
        self._buttons.addLayout(row(STRETCH), 1)
        target = quoted(str(self.bench.project.choices.target))
        holds = f"{target} holds {advice.holds}."
        show_text(self.holds, f"{holds} Suggested:" if suggested else holds)
        show_text(self.warning, "".join(f"{line}." for line in advice.reasons([str(chosen)])))
        obvious = (chosen, "multinomial", *(() if self.bench.classes() else ("binomial",)))
        others = advice.reasons(name for name in offered if name not in obvious)
        show_text(self.others, "" if self.bench.classes() else "\n".join(f"{x}." for x in others))
