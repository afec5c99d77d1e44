import re

import pytest
from oidc_provider_mock import User, run_server_in_thread
from playwright.sync_api import expect

from benchmarks.loopback import free_port

SECRETS = """[auth]
redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
cookie_secret = "long enough for a test, and for nothing else"
client_id = "judgeviz"
client_secret = "test"
server_metadata_url = "http://localhost:{provider}/.well-known/openid-configuration"
"""


@pytest.fixture
def server(start_dashboard, tmp_path):
    """A dashboard that nobody has visited yet, behind an OIDC provider on loopback."""
    port, analyst = free_port(), User(sub="analyst", claims={"name": "The analyst"})
    with run_server_in_thread(user_claims=[analyst], require_nonce=True) as provider:
        (tmp_path / ".streamlit").mkdir()
        secrets = SECRETS.format(port=port, provider=provider.server_port)
        (tmp_path / ".streamlit" / "secrets.toml").write_text(secrets)
        with start_dashboard(tmp_path, port=port) as started:
            yield started


def test_sign_in_keeps_a_deep_link_and_an_upload_stays_in_its_tab(analyst, server, file):
    page = analyst.page
    # The provider's own pages ask a CDN for their style.
    page.context.route(re.compile("^https:"), lambda route: route.abort())
    analyst.visit(f"{server.url}/reliability?judge=flan-t5-base&scale=1-5&part=Items+that+flip")
    expect(page.get_by_text("Customer reviews")).to_have_count(0)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="analyst").click()
    expect(page.locator(".jv-lead")).to_contain_text("flan-t5-base \u00b7 1-5 changes its mind")

    analyst.go_to("Data")
    analyst.upload(file("item,judge,score\na,secret-judge,1\nb,secret-judge,5\n", "mine.csv"))
    analyst.press("Open study")
    expect(page.locator(".jv-verdict")).to_contain_text("secret-judge")
    same_browser = type(analyst)(page.context.new_page())
    same_browser.visit(page.url.replace("/?", "/review?"))
    other = same_browser.page
    expect(other.get_by_role("status").first).to_contain_text("which is not here")
    other.get_by_role("combobox", name="Study").click()
    expect(other.get_by_role("option")).to_have_text(["Customer reviews (bundled)"])
    assert "secret-judge" not in other.content()
    other.close()

    analyst.pin()
    analyst.go_to("Review")
    expect(page.locator(".jv-pin")).to_contain_text("The analyst, ")
    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("button", name="End session").click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
