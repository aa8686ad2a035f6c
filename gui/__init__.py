"""The window. It draws and forwards, and computes no statistic."""
