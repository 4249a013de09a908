"""Time every feature, through the commands and the window, on a usual input and on one ten times as large.

    python -m benchmarks.speed TABLE [--only PART...]

TABLE has real notes in the columns id, text and code. The part `peer` needs `pip install sentence-transformers`.
Memory is read as Linux reports it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from pkgutil import resolve_name

from benchmarks.speed.inputs import PASSPHRASE, Inputs

PARTS = {
    "start": "commands:start",
    "documents": "commands:documents",
    "tables": "commands:tables",
    "audits": "commands:audits",
    "peer": "commands:peer",
    "note": "window:note",
    "review": "window:review",
    "audit-file": "audit_file:at_scale",
    "recipes": "commands:recipes",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    if len(options.only) > 1:  # a process for each part, so that none inherits another's memory
        for part in options.only:
            subprocess.run([sys.executable, "-m", __package__, options.table, "--only", part], check=True)
    else:
        os.environ |= {"HOPI_PASSPHRASE": PASSPHRASE, "QT_QPA_PLATFORM": os.getenv("QT_QPA_PLATFORM", "offscreen")}
        print(f"\n== {options.only[0]}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            resolve_name(f"{__package__}.{PARTS[options.only[0]]}")(Inputs(options.table, Path(folder)))
