"""Write a table into its marked place in the manual."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
EVIDENCE = "evidence.md"


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def show(text):
    """Print a table. The manual gives some tables only as a range, which is updated by hand."""
    print(f"\n{text}\n")


def publish(page, name, text):
    """Print the text, and put it between `<!-- name -->` and `<!-- end -->` in a page."""
    show(text)
    path = DOCS / page
    place = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    updated, found = place.subn(lambda m: f"{m[1]}\n{text}\n\n{m[2]}", path.read_text("utf-8"))
    if not found:
        raise LookupError(f"{page} has no place marked {name!r}")
    path.write_text(updated, "utf-8")
