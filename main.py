"""Start Leafwise: the window, or one of the commands."""

import atexit
import gc
import os
import sys

from analysis import cli


def main() -> int:
    # A windowed Windows build has no standard streams.
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    os.environ["JOBLIB_MULTIPROCESSING"] = "0"  # its processes would start a frozen app anew
    words = sys.argv[1:]
    if words == ["selftest"]:
        from gui import selftest

        return selftest.main()
    if len(words) > 1 or (words and (words[0] in cli.COMMANDS or words[0].startswith("-"))):
        # Loading libraries makes a million objects that stay. Searching them for garbage, every
        # 700 and again on leaving, would take a quarter of a short command's time.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        return cli.main(words)
    from gui import app

    return app.main(words[0] if words else None)


if __name__ == "__main__":
    sys.exit(main())
