"""Imports run one way."""

import ast
import graphlib
import re
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "judgeviz"
# A package or module may import from the rows above its own, and from nothing else.
LAYERS = [
    {"structured"},
    {"__version__", "arrays", "codes", "errors", "markup", "progress", "resources", "serving"},
    {"limits", "numerals", "results", "validation"},
    {"config", "stats"},
    {"study"},
    {"metrics", "storage"},
    {"ingest", "tables"},
    {"mitigate", "judges", "labelling"},
    {"analysis"},
    {"checking"},
    {"improving"},
    {"charts"},
    {"report"},
    {"ui", "__init__"},
    {"cli"},
    {"__main__"},
]
# What makes or keeps a study stands beside what measures one, and neither knows the other.
MAKERS = {"storage", "ingest", "judges", "labelling"}
MEASURERS = {"metrics", "analysis", "mitigate", "tables", "charts"}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((start + alias.name).split(".") for alias in node.names)


def test_imports_run_one_way():
    height = {name: level for level, names in enumerate(LAYERS) for name in names}
    imports = {
        (path.relative_to(PACKAGE).parts[0].removesuffix(".py"), name[1])
        for path in PACKAGE.rglob("*.py")
        for name in imported_by(path)
        if name[0] == "judgeviz" and name[1:]
    }
    assert [(a, b) for a, b in imports if a != b and height[b] >= height[a]] == []
    assert [pair for pair in imports if {*pair} & MAKERS and {*pair} & MEASURERS] == []


def test_no_modules_import_each_other():
    modules = {
        ".".join(p.relative_to(PACKAGE.parent).with_suffix("").parts): p
        for p in PACKAGE.rglob("*.py")
    }
    needs = {
        module: {".".join(name[:end]) for name in imported_by(path) for end in (-1, None)}
        & set(modules)
        for module, path in modules.items()
    }
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) == len(modules)


def test_the_builder_and_the_proposer_of_roles_know_nothing_of_each_other():
    def reached(start):
        seen, pending = set(), [start]
        while pending:
            seen.add(path := pending.pop())
            named = (
                PACKAGE.parent.joinpath(*name[:end])
                for name in imported_by(path)
                for end in (-1, None)
            )
            pending += {p for name in named if (p := name.with_suffix(".py")).is_file()} - seen
        return seen

    builder, proposer = PACKAGE / "ingest" / "build.py", PACKAGE / "ingest" / "propose" / "files.py"
    assert builder not in reached(proposer)
    assert [path for path in reached(builder) if path.parent == proposer.parent] == []


def test_a_class_name_means_one_thing_and_each_package_says_what_it_is_for():
    trees = {path: ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}
    classes = (n.name for tree in trees.values() for n in tree.body if isinstance(n, ast.ClassDef))
    assert [name for name, count in Counter(classes).items() if count > 1 and name[0] != "_"] == []
    assert [
        p for p, tree in trees.items() if p.stem == "__init__" and not ast.get_docstring(tree)
    ] == []


def test_tests_do_not_import_benchmarks():
    imported = {
        name[0] for path in Path(__file__).parent.rglob("*.py") for name in imported_by(path)
    }
    assert "benchmarks" not in imported


def test_help_loads_no_heavy_library():
    script = (
        "import sys, contextlib, judgeviz.cli.main as cli\n"
        "with contextlib.suppress(SystemExit): cli.main(['--help'])\n"
        "assert not {'numpy', 'pandas', 'pydantic', 'scipy'} & set(sys.modules)"
    )
    assert "audit" in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text("utf-8"))["project"]
    needs = [*project["dependencies"], *project["optional-dependencies"]["local"]]
    declared = {re.match(r"[\w-]+", need)[0].replace("-", "_") for need in needs}
    declared = {name.removesuffix("_py") for name in declared}
    used = {name[0] for path in PACKAGE.rglob("*.py") for name in imported_by(path)}
    assert used - sys.stdlib_module_names - {"judgeviz", "compression"} == declared


def test_the_dashboard_never_loads_torch_nor_the_command_line_streamlit():
    modules = ", ".join(
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        for path in (PACKAGE / "ui").rglob("[!_]*.py")
    )
    script = (
        "import sys, judgeviz.cli.audit; assert 'streamlit' not in sys.modules;"
        f"import {modules}; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
