"""The wheel, installed away from the checkout with only the libraries that it declares."""

import subprocess

import pytest
from playwright.sync_api import expect

EVERY_MODULE = """
import importlib, pkgutil, judgeviz
for module in pkgutil.walk_packages(judgeviz.__path__, "judgeviz."):
    if not module.name.endswith(("__main__", ".adapter")) and ".local." not in module.name:
        importlib.import_module(module.name)
"""


@pytest.mark.slow
def test_the_installed_command_opens_the_bundled_study_in_its_theme(
    analyst, start_dashboard, programs, tmp_path
):
    (packages,) = programs.parent.glob("lib/*/site-packages")
    assert (packages / "judgeviz" / "py.typed").exists()
    (tmp_path / "scores.csv").write_text("score,gold\n" + "2,1\n3,2\n4,3\n5,4\n" * 10)
    for program in (
        ["python", "-c", EVERY_MODULE],
        ["judgeviz", "audit", "scores.csv", "--html", "report.html"],
        ["judgeviz", "tune", "scores.csv", "--out", "recipe.json"],
    ):
        subprocess.run([programs / program[0], *program[1:]], cwd=tmp_path, check=True)

    command = [programs / "judgeviz", "--no-browser", "--port"]
    with start_dashboard(tmp_path / "workspace", command) as server:
        analyst.visit(server.url)
        expect(analyst.page.locator(".jv-grid td.cell")).to_have_count(3 * 48)
        expect(analyst.page.get_by_test_id("stApp")).to_have_css(
            "background-color", "rgb(253, 253, 252)"
        )
