"""The names that a dashboard on loopback answers to."""

import socket
import sys
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from judgeviz.resources import APP
from tests.support.loopback import JUDGEVIZ, dashboard

STREAMLIT = (sys.executable, "-m", "streamlit", "run", str(APP), "--server.port")
HOSTS = ["localhost", "127.0.0.1", "[::1]", "judges.example", "other.example"]


def hosts_let_in(server):
    """Every connection goes to the test's own server. Only the Host and Origin headers differ."""
    port, let_in = urlsplit(server.url).port, []
    for host in HOSTS:
        address = f"{host}:{port}"
        with socket.create_connection(("127.0.0.1", port)) as local:
            try:
                with connect(
                    f"ws://{address}/_stcore/stream", sock=local, origin=f"http://{address}"
                ):
                    let_in.append(host)
            except InvalidStatus:
                continue
    return let_in


@pytest.mark.parametrize("command", [JUDGEVIZ, STREAMLIT], ids=["judgeviz", "streamlit"])
def test_with_no_sign_in_only_this_machines_names_are_let_in(tmp_path, command):
    with dashboard(tmp_path, command, STREAMLIT_SERVER_HEADLESS="true") as server:
        assert hosts_let_in(server) == HOSTS[:3]


def test_behind_a_proxy_with_sign_in_any_name_is_let_in(tmp_path):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "secrets.toml").write_text('[auth]\ncookie_secret = "for a test"\n')
    (tmp_path / "config.toml").write_text('[access]\ndomains = ["example.org"]\n')
    with dashboard(tmp_path) as server:
        assert hosts_let_in(server) == HOSTS


@pytest.mark.parametrize(
    ("variables", "expected"),
    [({}, HOSTS), ({"STREAMLIT_SERVER_ALLOWED_HOSTS": "judges.example"}, ["judges.example"])],
)
def test_an_open_dashboard_lets_in_any_name_or_those_listed(tmp_path, variables, expected):
    with dashboard(tmp_path, JUDGEVIZ_OPEN="1", **variables) as server:
        assert hosts_let_in(server) == expected
