#!/usr/bin/env python3
"""Runs `boardless` from a checkout. The C core must have been built, as `make demo` does."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

if __name__ == "__main__":
    environment = Path(__file__).resolve().parent / ".venv"
    python = environment / "bin" / "python"
    if find_spec("simulator.firmware") is None:  # only installing maps firmware/ into the package
        if not python.exists() or Path(sys.prefix).resolve() == environment.resolve():
            print("boardless is not installed: run `make demo` or `pip install -e .` first", file=sys.stderr)
            sys.exit(2)
        os.execv(python, [str(python), __file__, *sys.argv[1:]])

    from simulator.commands.main import main

    main()
