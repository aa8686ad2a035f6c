"""The window. It draws and forwards, and computes no statistic."""

from gui.overrides import guard_overrides

guard_overrides()
