import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from judgeviz.config import Access
from judgeviz.resources import APP
from tests.pages.identity_provider import CLIENT, PERSON, SECRET, identity_provider
from tests.support.loopback import free_port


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
        (tmp_path / "config.toml").write_text('[access]\ndomains = ["example.org"]\n')
        with start_dashboard(tmp_path, port=port) as started:
            yield started


def test_sign_in_keeps_a_deep_link_and_an_upload_stays_in_its_browser(analyst, server, file):
    page = analyst.page
    analyst.visit(f"{server.url}/reliability?judge=flan-t5-base&scale=1-5&part=With+others")
    expect(page.get_by_text("Customer reviews")).to_have_count(0)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="Continue").click()
    expect(page.locator(".jv-lead")).to_contain_text("flan-t5-base \u00b7 1-5 agrees with")
    analyst.settle()
    analyst.go_to("Noise")
    expect(page).to_have_url(f"{server.url}/noise?judge=flan-t5-base&scale=1-5")

    analyst.go_to("Data")
    analyst.upload(file("item,judge,score\na,secret-judge,1\nb,secret-judge,5\n", "mine.csv"))
    analyst.press("Open study")
    expect(page.locator(".jv-lead")).to_contain_text("secret-judge")
    same_browser = type(analyst)(page.context.new_page())
    same_browser.visit(page.url.replace("/?", "/review?"))
    other = same_browser.page
    expect(other.locator(".jv-heading").first).to_contain_text("mine")
    other.close()

    analyst.pin()
    analyst.go_to("Review")
    expect(page.locator(".jv-pin")).to_contain_text(PERSON)
    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("link", name="End session").click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


def sign_in(person, url, account):
    person.visit(url)
    person.page.get_by_role("button", name="Sign in").click()
    person.page.get_by_role("link", name=account).click()
    expect(person.page.get_by_role("button", name="Sign out")).to_be_visible()
    person.settle()


def test_someone_whom_only_the_provider_knows_gets_no_page_and_no_download(
    new_tab, server, tmp_path
):
    member, nobody, stranger, unverified = (new_tab() for _ in range(4))
    for outsider, account in ((stranger, "A stranger"), (unverified, "An unverified address")):
        sign_in(outsider, f"{server.url}/data", account)
        for page in ("review", ""):
            outsider.visit(f"{server.url}/{page}")
            expect(outsider.page.locator(".jv-lead")).to_contain_text("may not use this workspace")
            assert "Customer reviews" not in outsider.page.content()

    sign_in(member, f"{server.url}/data", "Continue")
    member.page.get_by_role("tab", name="Studies").click()
    with member.page.expect_download() as download:
        member.page.get_by_role("button", name="Download", exact=True).click()
    assert download.value.path().read_bytes().startswith(b"PK")

    def statuses(*people):
        return [person.page.request.get(download.value.url).status for person in people]

    assert statuses(nobody, stranger, unverified, member) == [403, 403, 403, 200]
    (tmp_path / "config.toml").write_text('[access]\nemails = ["other@example.org"]\n')
    assert statuses(member) == [403]
    member.go_to("Overview")
    expect(member.page.locator(".jv-lead")).to_contain_text("may not use this workspace")


@pytest.mark.parametrize(
    "command", [["judgeviz", "--port"], ["streamlit", "run", APP, "--server.port"]]
)
def test_sign_in_with_no_list_does_not_start(tmp_path, command):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "secrets.toml").write_text('[auth]\ncookie_secret = "for a test"\n')
    ended = subprocess.run(
        [sys.executable, "-m", *command, str(free_port())],
        cwd=tmp_path,
        env=os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"},
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert (ended.returncode, "nobody is listed" in ended.stderr) == (2, True)
    assert "Traceback" not in ended.stderr


@pytest.mark.parametrize(
    ("email", "verified", "admitted"),
    [
        ("Kim@Example.com", True, True),
        ("anyone@example.org", "true", True),
        ("anyone@example.org", "false", False),
        ("anyone@example.org", None, False),
        ("other@example.com", True, False),
        ("anyone@notexample.org", True, False),
        ("anyone@sub.example.org", True, False),
        ("anyone@example.org@example.net", True, False),
        ("\u212aim@example.com", True, False),
        (None, True, False),
    ],
)
def test_only_a_listed_and_verified_address_is_admitted(email, verified, admitted):
    access = Access(emails=["kim@example.com"], domains=["@Example.org"])
    assert access.admits({"email": email, "email_verified": verified}) == admitted


def test_a_provider_that_says_nothing_of_verifying_needs_the_operators_word():
    access, claims = Access(domains=["example.org"], unverified=True), {"email": "a@example.org"}
    assert (access.admits(claims), access.admits(claims | {"email_verified": False})) == (
        True,
        False,
    )
