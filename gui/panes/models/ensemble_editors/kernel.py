"""The offer of the linear kernel, where the rows are too many for the radial one."""

from functools import partial

from analysis.families.svm import SVM, too_many_rows
from gui.widgets.basic import column
from gui.widgets.notices import Banner
from gui.widgets.view import View
from gui.workbench import Workbench


class KernelLimit(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.banner = Banner()
        self.setLayout(column(self.banner))

    def refresh(self) -> None:
        kernel = self.bench.drafts.get(SVM.kind, {}).get("kernel")
        refusal = "" if kernel == "linear" else too_many_rows(len(self.bench.project.prepared.rows))
        if refusal and kernel != "rbf":
            self.banner.say(f"{refusal} The linear one will be used.")
        else:
            linear = partial(self.bench.redraft, kernel="linear")
            self.banner.say(refusal, [("Use the linear kernel", linear)])
