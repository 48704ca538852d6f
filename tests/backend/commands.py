"""The command line, in real processes."""

import resource
import subprocess
import sys

PROGRAM = [sys.executable, "-m", "clickchange"]


def command(*arguments, **options):
    return subprocess.run([*PROGRAM, *map(str, arguments)], capture_output=True, text=True, **options)


def disk_of(size):
    """A `preexec_fn` under which writes fail as on a full disk once a file has `size` bytes."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def contents(folder):
    return {file.name: file.is_file() and file.read_bytes() for file in folder.iterdir()}
