"""A PostgreSQL server of the tests' own, in a temporary folder and on loopback alone."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

# Debian and Ubuntu keep the server's programs off the PATH.
_FOUND = Path("/usr/lib/postgresql").glob("*/bin/initdb") if os.name == "posix" else ()
PROGRAMS = max((each.parent for each in _FOUND), default=None)


def _run(folder, owner, password, program, *arguments, script=None):
    """Without the caller's environment, whose PG variables could name another server."""
    done = subprocess.run(
        [PROGRAMS / program, *arguments],
        input=script,
        capture_output=True,
        encoding="utf-8",
        cwd=folder,
        user=owner,
        env={"PGPASSWORD": password, "PGCLIENTENCODING": "UTF8"},
    )
    if done.returncode:
        raise RuntimeError(done.stderr[:2000])
    return done.stdout


@contextmanager
def server():
    """Gives a function that runs a script in a new session, and returns what it prints."""
    owner, password = "nobody" if os.geteuid() == 0 else None, secrets.token_hex()  # never root
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "password").write_text(password)
        for path in (folder, Path(folder) / "password") if owner else ():
            shutil.chown(path, owner)
        run = partial(_run, folder, owner, password)
        access = ("--username=tests", "--auth=password", "--pwfile=password")
        run("initdb", "--pgdata=data", "--encoding=UTF8", "--no-locale", "--no-sync", *access)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        options = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "start", "--pgdata=data", "--log=log", "--wait", "-o", options)
        address = f"host=127.0.0.1 port={port} user=tests dbname=postgres"
        psql = ("psql", "--no-psqlrc", "--quiet", "--csv", "--set=ON_ERROR_STOP=1", address)
        try:
            yield lambda script: run(*psql, script=script)
        finally:
            run("pg_ctl", "stop", "--pgdata=data", "--mode=immediate", "--wait")


def table_script(columns, rows):
    """Makes input_rows for the session, from (name, type) pairs and rows of values."""
    fields = ", ".join(f'"{name.replace(chr(34), chr(34) * 2)}" {type_}' for name, type_ in columns)
    lines = (
        ",".join("" if x is None else '"' + str(x).replace('"', '""') + '"' for x in row) + "\n"
        for row in rows
    )
    return (
        f"CREATE TEMPORARY TABLE input_rows ({fields});\n"
        f"COPY input_rows FROM STDIN (FORMAT csv);\n{''.join(lines)}\\.\n"
    )
