"""What a type checker says of a user's script."""

from pathlib import Path

from mypy import api as mypy


def test_a_type_checker_flags_mistakes_and_nothing_else(tmp_path):
    script = Path(__file__).with_name("typed_script.py")
    options = [
        "--config-file=",
        "--follow-imports=silent",
        "--ignore-missing-imports",
        "--warn-unused-ignores",
    ]
    report, _, status = mypy.run([*options, f"--cache-dir={tmp_path}", str(script)])
    assert status == 0, report
