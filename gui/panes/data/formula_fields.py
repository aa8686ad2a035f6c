"""Fields for formulas and conditions, which the mouse alone can fill."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox, QLineEdit

from analysis.core.typed_numbers import number_text
from analysis.data.table import Kind, Table
from analysis.prepare.evaluation import FUNCTIONS
from analysis.prepare.formula import MOST_CHARACTERS, literal, reference
from analysis.prepare.values import MOST_LISTED
from gui.panes.data.form import Form
from gui.widgets.basic import STRETCH, Picker, column, described, label, panel, row, tool

OPERATORS = ("+", "-", "*", "/", "^", "=", "!=", "<", "<=", ">", ">=", "and", "or", "not")
TESTS = {
    "{} = {}": "is",
    "{} != {}": "is not",
    "{} < {}": "is below",
    "{} <= {}": "is at most",
    "{} > {}": "is above",
    "{} >= {}": "is at least",
    "is_missing({})": "is missing",
    "not is_missing({})": "is not missing",
}


def _line(form: Form, title: str, text: str, hint: str) -> QLineEdit:
    field = QLineEdit(form.recalled(title, text), placeholderText=hint)
    field.setMaxLength(MOST_CHARACTERS + 1)  # one more, so that a longer one is refused, not cut
    field.textChanged.connect(lambda new: form.store(title, new))
    field.returnPressed.connect(form.confirmed)
    help_ = 'Put labels in "quotes", and a column name with signs in it in [square brackets].'
    form.add_row(title, field, help_)
    return field


def formula_field(form: Form, table: Table, text: str) -> Callable[[], str]:
    field = _line(form, "Formula", text, 'if(Age < 25, "young", "older")')

    def inserter(title: str, options: list[tuple[str, str]]) -> Picker:
        def insert(piece: str) -> None:
            picker.setCurrentIndex(-1)
            field.insert(piece)
            if "(" in piece and piece.endswith(")"):
                field.cursorBackward(False, len(piece) - piece.index("(") - 1)
            position = field.cursorPosition()
            field.setFocus()
            field.setCursorPosition(position)

        picker = Picker(f"Insert {title.lower()}", insert, 6)
        picker.setPlaceholderText(title)
        picker.offer(options, None)
        return picker

    functions = [(f"{name}()", f"{name}: {f.help}") for name, f in FUNCTIONS.items() if f.help]
    pickers = (
        inserter("Column", [(reference(name), name) for name in table.names]),
        inserter("Operator", [(f" {sign} ", sign) for sign in OPERATORS]),
        inserter("Function", [("if(, , )", "if: if(condition, then, otherwise)"), *functions]),
    )
    form.add_row("Insert", panel(row(*pickers)), "Puts it into the formula at the cursor.")
    return field.text


def condition_field(form: Form, table: Table, text: str, first: str | None) -> Callable[[], str]:
    field = _line(form, "Condition", text, "Type one, or build it below")
    value = described(
        QComboBox(editable=True, minimumContentsLength=6),
        "Value",
        "A level, a number, or a date such as 2024-03-31.",
    )
    value.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    test = Picker(
        "Comparison",
        lambda pattern: value.setEnabled(pattern.count("{}") == 2),
        9,
        "How the column is tested.",
    )

    def choose(name: str) -> None:
        coded = table[name].coded
        value.clear()
        value.addItems(table[name].levels[:MOST_LISTED])
        value.setEnabled(True)
        tests = [each for each in TESTS.items() if not (coded and set(each[0]) & set("<>"))]
        test.offer(tests, tests[0][0])

    def add(joint: str) -> None:
        given, is_number = value.currentText(), table[subject.value].kind is Kind.NUMBER
        part = test.value.format(
            reference(subject.value), number_text(given) if is_number else literal(given)
        )
        earlier = field.text().strip()
        if joint == "and" and " or " in earlier:  # read from left to right, as it was built
            earlier = f"({earlier})"
        field.setText(f"{earlier} {joint} {part}" if earlier else part)

    subject = Picker("Column", choose, 8, "The column that the condition tests.")
    subject.offer([(name, name) for name in table.names], first or table.names[0])
    choose(subject.value)
    both = tool("Add", lambda: add("and"), "A row must meet this too.")
    either = tool("Add with “or”", lambda: add("or"), "A row may meet this instead.")
    builder = column(
        label("Build the condition", "muted"),
        row((subject, 1), test, (value, 1)),
        row(both, either, STRETCH),
        STRETCH,
    )
    form.add_large(panel(builder))
    return field.text
