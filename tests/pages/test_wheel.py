"""The wheel, installed away from the checkout, asking for no torch."""

import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_installed_command_opens_the_bundled_study_in_its_theme(
    analyst, start_dashboard, tmp_path
):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT], check=True
    )
    venv.create(tmp_path / "env")
    programs = tmp_path / "env" / "bin"
    (wheel,) = tmp_path.glob("*.whl")
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    subprocess.run([*pip, "install", "--quiet", "--no-deps", wheel], check=True)
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    # The libraries are borrowed. Their own .pth files, which lead to the checkout, are not read.
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    (installed,) = metadata.distributions(name="judgeviz", path=[str(packages)])
    assert all("extra ==" in need for need in installed.requires if need.startswith("torch"))

    command = [programs / "judgeviz", "--no-browser", "--port"]
    with start_dashboard(tmp_path / "workspace", command) as server:
        analyst.visit(server.url)
        expect(analyst.page.locator(".jv-grid td.cell")).to_have_count(3 * 48)
        expect(analyst.page.get_by_test_id("stApp")).to_have_css(
            "background-color", "rgb(253, 253, 252)"
        )
