"""The wheel, installed away from the checkout and without torch."""

import subprocess
import sys
import venv
from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]


def test_the_installed_command_opens_the_bundled_study_in_its_theme(
    analyst, start_dashboard, tmp_path
):
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True)
    venv.create(tmp_path / "env", with_pip=True)
    programs = tmp_path / "env" / "bin"
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([programs / "pip", "install", "--quiet", "--no-compile", wheel], check=True)
    assert not list((tmp_path / "env").glob("lib/*/site-packages/torch"))

    command = [programs / "judgeviz", "--no-browser", "--port"]
    with start_dashboard(tmp_path / "workspace", command) as server:
        analyst.visit(server.url)
        expect(analyst.page.locator(".jv-grid td.cell")).to_have_count(3 * 48)
        expect(analyst.page.get_by_test_id("stApp")).to_have_css(
            "background-color", "rgb(253, 253, 252)"
        )
