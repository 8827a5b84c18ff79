"""Set up a checkout with nothing but Python 3.11 or later.

python3 start.py                 make .venv, and open the demo notebook in JupyterLab
python3 start.py test [ARGS]     make .venv, and run the tests (ARGS go to pytest)
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def python(*arguments):
    """Run the environment's Python, and stop if it fails."""
    variables = {**os.environ, "PATH": f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"}
    with subprocess.Popen([PROGRAMS / "python", *arguments], cwd=ROOT, env=variables) as process:
        while process.returncode is None:
            try:
                process.wait()
            except KeyboardInterrupt:
                # The child has the same signal, and JupyterLab asks before it quits.
                continue
    if process.returncode:
        sys.exit(process.returncode)


def install(extra):
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    marker = ENVIRONMENT / f"installed-{extra}-{hashlib.sha256(wanted).hexdigest()[:12]}"
    if marker.exists():
        return
    print("Installing into .venv; this takes a few minutes, once.", flush=True)
    if not (ENVIRONMENT / "pyvenv.cfg").exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    python("-m", "pip", "install", "-q", "-c", "constraints.txt", "-e", f".[{extra}]")
    marker.touch()


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("oxy-nb needs Python 3.11 or later.")
    if {"-h", "--help"} & set(arguments[:1]):
        print(__doc__)
    elif arguments[:1] == ["test"]:
        install("test")
        python("-m", "pytest", *arguments[1:])
    else:
        install("lab")
        python("-m", "oxy_nb", "demo", "--open", *arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
