"""Runs a command in this checkout's own environment, `.venv`, and sets that up first if it has to.

python3 tools/dev.py pyopt examples/mlp.mlir --cse     any command of the environment
python3 tools/dev.py test                              the lit suite and the pytest suite
python3 tools/dev.py lint                              formatting, ruff, mypy and the import rules
python3 tools/dev.py bench                             the benchmarks
"""

import sys

if __name__ == "__main__":
    del sys.path[0]  # the other files in tools/ must not hide modules of the standard library

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
OLDEST_PYTHON = (3, 11)

TASKS = {
    "test": [["lit", "-sv", "--no-progress-bar", "test", "examples/plugins"], ["pytest", "-q"]],
    "lint": [["ruff", "format", "--check", "-q"], ["ruff", "check", "-q"], ["mypy"], ["lint-imports"]],
}


def set_up(extra: str) -> None:
    """Install the project with an optional group of dependencies, unless this pyproject.toml is in place."""
    stamp = ENVIRONMENT / f"installed-{extra or 'project'}"
    wanted = f"{ROOT}\n{(ROOT / 'pyproject.toml').read_text(encoding='utf-8')}"
    if stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return
    print(f"Setting up {ENVIRONMENT} ...", file=sys.stderr)
    python = str(PROGRAMS / "python")
    pip = [python, "-m", "pip"]
    if not succeeds([*pip, "--version"]) and not succeeds([sys.executable, "-m", "venv", str(ENVIRONMENT)]):
        # Debian ships Python without the part of venv that installs pip. An outside pip can still fill it.
        pip = [sys.executable, "-m", "pip", "--python", python]
        if not succeeds([sys.executable, "-m", "venv", "--without-pip", str(ENVIRONMENT)]) or not succeeds(
            [*pip, "-V"]
        ):
            sys.exit("error: this Python has neither venv nor pip; on Debian and Ubuntu, install python3-venv")
    project = f"{ROOT}[{extra}]" if extra else str(ROOT)
    if subprocess.call([*pip, "install", "-q", "--disable-pip-version-check", "-e", project], stdout=sys.stderr):
        sys.exit("error: pip could not install the project; its messages are above")
    stamp.write_text(wanted, encoding="utf-8")


def succeeds(command: list[str]) -> bool:
    try:
        return subprocess.run(command, capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def run(command: list[str], folder: Path) -> int:
    path = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", "")])
    program = shutil.which(command[0], path=path)
    if program is None:
        sys.exit(f"error: there is no command '{command[0]}'")
    return subprocess.call([program, *command[1:]], cwd=folder, env={**os.environ, "PATH": path})


def main(arguments: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"error: pyopt needs Python 3.11 or later, but this is {sys.version.split()[0]}")
    if not arguments or arguments[0] in ("-h", "--help"):
        print(__doc__)
        return 0
    if arguments[0] in TASKS and len(arguments) == 1:
        set_up(arguments[0])
        return max(run(command, ROOT) != 0 for command in TASKS[arguments[0]])
    if arguments[0] == "bench":
        arguments = ["python", str(ROOT / "test" / "bench" / "compare.py"), *arguments[1:]]
    set_up("test" if arguments[0] in ("lit", "pytest", "filecheck") else "")
    return run(arguments, Path.cwd())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
