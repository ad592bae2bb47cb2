"""The examples, and every code block of the README and the manual."""

import doctest
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]\d+)?")


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name
)
def test_example_prints_what_the_manual_shows(path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(path), run_name="__main__")
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    shown = re.search(rf"```text\n\$ python examples/{path.name}\n(.*?)```", manual, re.DOTALL)[1]
    printed, expected = ([*map(float, NUMBER.findall(t))] for t in (capsys.readouterr().out, shown))
    assert printed == pytest.approx(expected, rel=2e-3, abs=2e-4)
    for picture in tmp_path.glob("*.png"):
        assert f"images/{picture.name}" in manual


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_blocks(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    assert "```python" not in text, "write code as pycon, so that it is run"
    code = "\n".join(re.findall(r"```pycon\n(.*?)```", text, re.DOTALL))
    test = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), 0)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    assert not runner.run(test).failed
