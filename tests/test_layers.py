"""Imports run one way."""

import ast
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "judgeviz"
LAYERS = [
    {"stats", "study"},
    {"ingest", "analysis", "mitigate"},
    {"charts", "judges"},
    {"ui", "report"},
    {"cli"},
]


def test_no_package_imports_from_a_layer_above_it():
    height = {name: level for level, names in enumerate(LAYERS) for name in names}
    upward = [
        f"{path.relative_to(PACKAGE)} imports {node.module}"
        for package, level in height.items()
        for path in (PACKAGE / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom)
        and height.get(f"{node.module}.".removeprefix("judgeviz.").split(".")[0], 0) > level
        and node.module.startswith("judgeviz.")
    ]
    assert upward == []


def test_the_dashboard_never_loads_torch_nor_the_command_line_streamlit():
    modules = ", ".join(f"judgeviz.ui.{path.stem}" for path in (PACKAGE / "ui").glob("[!_]*.py"))
    script = (
        "import sys, judgeviz.cli.main; assert 'streamlit' not in sys.modules;"
        f"import {modules}; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
