import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_examples_import_only_names_that_the_manual_documents():
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").rglob("*.md"))
    code = " ".join(re.findall(r"```.*?```|`[^`]*`", manual, re.DOTALL))
    imported = {
        alias.name
        for file in (ROOT / "examples").glob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("influx_addon")
        for alias in node.names
    }
    assert "VideoDataset" in imported
    assert imported - set(re.findall(r"\w+", code)) == set()
