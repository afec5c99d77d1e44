import pytest
from playwright.sync_api import expect

from benchmarks.loopback import free_port
from tests.pages.identity_provider import CLIENT, PERSON, SECRET, identity_provider


@pytest.fixture
def server(start_dashboard, tmp_path):
    """A dashboard that nobody has visited yet, behind an OIDC provider on loopback."""
    with identity_provider() as metadata:
        port = free_port()
        (tmp_path / ".streamlit").mkdir()
        (tmp_path / ".streamlit" / "secrets.toml").write_text(
            f"""[auth]
            redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
            cookie_secret = "long enough for a test, and for nothing else"
            client_id = "{CLIENT}"
            client_secret = "{SECRET}"
            server_metadata_url = "{metadata}"
            """
        )
        with start_dashboard(tmp_path, port=port) as started:
            yield started


def test_sign_in_keeps_a_deep_link_and_an_upload_stays_in_its_tab(analyst, server, file):
    page = analyst.page
    analyst.visit(f"{server.url}/reliability?judge=flan-t5-base&scale=1-5&part=Items+that+flip")
    expect(page.get_by_text("Customer reviews")).to_have_count(0)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="Continue").click()
    expect(page.locator(".jv-lead")).to_contain_text("flan-t5-base \u00b7 1-5 changes its mind")
    analyst.settle()
    analyst.go_to("Noise")
    expect(page).to_have_url(f"{server.url}/noise?judge=flan-t5-base&scale=1-5")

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
    expect(page.locator(".jv-pin")).to_contain_text(PERSON)
    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("link", name="End session").click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
