"""Imports run one way."""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "judgeviz"
# A package or module may import from the rows above its own, and from nothing else.
LAYERS = [
    {"arrays", "errors", "markup", "progress", "resources", "serving"},
    {"config", "limits"},
    {"stats", "study"},
    {"ingest"},
    {"analysis"},
    {"mitigate"},
    {"charts", "judges"},
    {"report"},
    {"ui", "__init__"},
    {"cli"},
    {"__main__"},
]


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((start + alias.name).split(".") for alias in node.names)


def test_imports_run_one_way():
    height = {name: level for level, names in enumerate(LAYERS) for name in names}
    wrong = [
        f"{path.relative_to(PACKAGE)} imports {name[1]}"
        for path in PACKAGE.rglob("*.py")
        for own in [path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
        for name in imported_by(path)
        if name[0] == "judgeviz" and name[1] != own and height[name[1]] >= height[own]
    ]
    assert wrong == []


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text("utf-8"))["project"]
    needs = [*project["dependencies"], *project["optional-dependencies"]["local"]]
    declared = {re.match(r"[\w-]+", need)[0].replace("-", "_") for need in needs}
    used = {name[0] for path in PACKAGE.rglob("*.py") for name in imported_by(path)}
    assert used - sys.stdlib_module_names - {"judgeviz"} == declared


def test_the_dashboard_never_loads_torch_nor_the_command_line_streamlit():
    modules = ", ".join(
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        for path in (PACKAGE / "ui").rglob("[!_]*.py")
    )
    script = (
        "import sys, judgeviz.cli.main; assert 'streamlit' not in sys.modules;"
        f"import {modules}; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
