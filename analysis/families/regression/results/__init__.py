"""Reading a fitted regression: its coefficients, figures, tests and residuals."""
