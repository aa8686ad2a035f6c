import ast
import subprocess
import sys
from pathlib import Path

from scripts.bundling.contents import EXCLUDED_MODULES, OPTIMISATION

ROOT = Path(__file__).parent.parent
NETWORK = ("socket", "ssl", "http", "urllib", "asyncio", "requests", "PySide6.QtNetwork")


def import_statements():
    """Also those inside functions, which a self-test may never reach."""
    sources = [path for folder in ("analysis", "gui") for path in (ROOT / folder).rglob("*.py")]
    trees = (ast.parse(path.read_text("utf-8")) for path in sources)
    nodes = (node for tree in trees for node in ast.walk(tree))
    return sorted(
        {ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)}
    )


def test_every_import_works_without_what_the_bundle_leaves_out():
    program = [
        f"import sys; sys.modules.update(dict.fromkeys({EXCLUDED_MODULES!r}))",
        "import scripts.bundling.without_opengl",
        *import_statements(),
    ]
    command = [sys.executable, f"-{'O' * OPTIMISATION}", "-"]
    done = subprocess.run(
        command, input="\n".join(program), cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_nothing_imports_a_way_to_the_network():
    modules = {statement.split()[1] for statement in import_statements()}
    assert "numpy" in modules
    assert not [name for name in modules for way in NETWORK if f"{name}.".startswith(f"{way}.")]
