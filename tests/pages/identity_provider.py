"""An OpenID Connect provider on loopback: discovery, the code flow, signed tokens and sign-out."""

import base64
import html
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

from tests.support.loopback import free_port

CLIENT, SECRET, PERSON = "judgeviz", "a-test-secret", "The analyst"
# Everyone whom the provider knows, by the link that signs them in.
ACCOUNTS = {
    "Continue": {"name": PERSON, "email": "analyst@example.org", "email_verified": True},
    "A rater": {"email": "kim@example.net", "email_verified": True},
    "A viewer": {"email": "viewer@example.org", "email_verified": True},
    "A stranger": {"email": "stranger@example.com", "email_verified": True},
    "An unverified address": {"email": "claimed@example.org", "email_verified": False},
}


@contextmanager
def identity_provider():
    """Yields the address of its metadata. Its host differs from the dashboard's, as a real one's
    does, so that the browser treats the way back as coming from another site."""
    with ThreadingHTTPServer(("127.0.0.1", free_port()), _Provider) as server:
        server.issuer = f"http://localhost:{server.server_port}"
        server.key, server.codes = RSAKey.generate_key(auto_kid=True), {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"{server.issuer}/.well-known/openid-configuration"
        server.shutdown()


class _Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        address, issuer = urlsplit(self.path), self.server.issuer
        asked = dict(parse_qsl(address.query))
        match address.path:
            case "/.well-known/openid-configuration":
                parts = ("authorization", "token", "end_session")
                endpoints = {f"{part}_endpoint": f"{issuer}/{part}" for part in parts}
                self._send({"issuer": issuer, "jwks_uri": f"{issuer}/keys"} | endpoints)
            case "/keys":
                self._send({"keys": [self.server.key.as_dict(private=False)]})
            case "/authorization":
                links = {}
                for label, claims in ACCOUNTS.items():
                    code = secrets.token_hex()
                    self.server.codes[code] = claims | {"sub": label, "nonce": asked["nonce"]}
                    answer = urlencode({"code": code, "state": asked["state"]})
                    links[label] = f"{asked['redirect_uri']}?{answer}"
                self._offer(links)
            case "/end_session":
                self._offer({"End session": asked["post_logout_redirect_uri"]})
            case _:
                self.send_error(404)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        client = base64.b64encode(f"{CLIENT}:{SECRET}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {client}":
            return self.send_error(401)
        key, now = self.server.key, int(time.time())
        claims = {"iss": self.server.issuer, "aud": CLIENT, "iat": now, "exp": now + 600}
        claims |= self.server.codes.pop(form["code"])
        token = jwt.encode({"alg": "RS256", "kid": key.kid}, claims, key)
        self._send({"access_token": "unused", "token_type": "Bearer", "id_token": token})

    def _offer(self, links):
        anchors = (f'<a href="{html.escape(to)}">{label}</a>' for label, to in links.items())
        self._send(" ".join(anchors), "text/html")

    def _send(self, content, kind="application/json"):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())
