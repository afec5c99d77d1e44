"""A server on loopback that replies as it is told to."""

import json
import math
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOP = {"4": 0.3, " 4": 0.2, "2": 0.4, "x": 0.1}


def says(*tokens, top=TOP, **choice):
    """A reply whose last token has the alternatives `top`."""
    alternatives = [{"1": 0.5, "5": 0.5}] * (len(tokens) - 1) + [top]
    content = [
        {
            "token": token,
            "top_logprobs": [
                {"token": t, "logprob": math.log(p) if p else -9999} for t, p in choices.items()
            ],
        }
        for token, choices in zip(tokens, alternatives, strict=False)
        if top
    ]
    reply = {
        "message": {"content": "".join(tokens)},
        "logprobs": {"content": content} if top else None,
    }
    return 200, {
        "choices": [reply | choice],
        "usage": {"prompt_tokens": 600, "completion_tokens": 10},
    }


def error(status, message):
    return status, {"error": {"message": message}}


@contextmanager
def mock_server():
    """Set `answer` to a function of the request's body. `bodies`, `paths`, `keys` and `headers`
    are what came."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.bodies.append(body)
            mock.paths.add(self.path)
            mock.keys.add(self.headers["Authorization"])
            mock.headers.update(self.headers.items())
            status, reply = mock.answer(body)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            if mock.retry_after:
                self.send_header("retry-after-ms", "5")
            self.end_headers()
            self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

        def do_GET(self):
            self.send_response(200 if self.path.endswith("/models") else 404)
            self.end_headers()
            self.wfile.write(json.dumps({"data": [{"id": name} for name in mock.models]}).encode())

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    mock = Server(("127.0.0.1", 0), Handler)
    mock.bodies, mock.paths, mock.keys, mock.handle_error = [], set(), set(), lambda *_: None
    mock.headers, mock.models, mock.retry_after = set(), [], True
    mock.url = f"http://127.0.0.1:{mock.server_port}/v1"
    threading.Thread(target=mock.serve_forever, args=[0.02], daemon=True).start()
    try:
        yield mock
    finally:
        mock.shutdown()
        mock.server_close()
