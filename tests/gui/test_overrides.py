import subprocess
import sys

PROGRAM = """
import gui
from PySide6.QtWidgets import QApplication, QWidget

class Faulty(QWidget):
    def sizeHint(self):
        return [][0]

app = QApplication([])
try:
    Faulty().show()
except IndexError:
    print("survived")
"""


def test_an_error_in_a_method_that_qt_calls_does_not_end_the_process():
    ended = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout.strip()) == (0, "survived")
