"""Rewrite the examples' output in the manual, and redraw its pictures."""

import re
import subprocess
import sys
from pathlib import Path

from arch.data import sp500

import nigstats as ns

DOCS = Path(__file__).resolve().parent
OUTPUT = re.compile(r"(```text\n\$ python (examples/\w+\.py)\n).*?```", re.DOTALL)


def _rerun(block):
    command = [sys.executable, DOCS.parent / block[2]]
    printed = subprocess.check_output(command, cwd=DOCS / "images", text=True)
    return block[1] + re.sub(r" +\n", "\n", printed.lstrip("\n")) + "```"


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(OUTPUT.sub(_rerun, page.read_text("utf-8")), "utf-8")
    returns = ns.returns(sp500.load()["Adj Close"]).rename("S&P 500 log return")
    ns.NIGModel(returns).fit().plot_diagnostics().savefig(DOCS / "images" / "diagnostics.png")
