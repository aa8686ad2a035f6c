import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
KERNELS = """
from analysis.core.compiled import kernel

@kernel
def doubled(x):
    return 2 * x
"""
BUILD = "import doubling; doubling.doubled(1)"
# A bundle on a later system. The target is where numba reads a Mac's version from.
USE = """
import sys
sys.frozen, sys._MEIPASS = True, sys.argv[1]
import doubling
from analysis.core.compiled import freshly_compiled
from numba.core.codegen import CPUCodegen

told = CPUCodegen.magic_tuple
CPUCodegen.magic_tuple = lambda self: ("arm64-apple-darwin99.1.0", *told(self)[1:])
print(doubling.doubled(21), freshly_compiled(), doubling.doubled(0.25), freshly_compiled())
"""


def test_shipped_kernels_are_found_on_another_system_and_never_added_to(tmp_path):
    def run(program, **variables):
        environment = os.environ | {"PYTHONPATH": str(ROOT)} | variables
        command = [sys.executable, "-c", program, tmp_path]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    def shipped():
        return {path.name: path.read_bytes() for path in (tmp_path / "kernel_cache").iterdir()}

    (tmp_path / "doubling.py").write_text(KERNELS)
    run(BUILD, LEAFWISE_KERNEL_CACHE=str(tmp_path / "kernel_cache"))
    before = shipped()
    assert run(USE) == "42 [] 0.5 ['doubled']"
    assert shipped() == before
