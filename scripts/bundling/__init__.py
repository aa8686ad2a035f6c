"""The parts of build.spec."""
