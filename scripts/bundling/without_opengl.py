"""Runs first in the bundle. pyqtgraph imports these 10 MB, but uses them only to draw by OpenGL."""

import sys
import types

for name in ("PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets"):
    sys.modules[name] = types.ModuleType(name)
vars(sys.modules["PySide6.QtOpenGLWidgets"])["QOpenGLWidget"] = type("QOpenGLWidget", (), {})
