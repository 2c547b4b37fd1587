"""HTTP servers on the loopback address."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def reply(self, status, body, length=None):
        """A `length` above the body's makes a download that is cut short."""
        self.send_response(status)
        self.send_header("Content-Length", str(length or len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def serve(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def replying(*replies):
    """A handler that gives these (status, body[, length]) in turn, and repeats the last."""
    waiting = list(replies)

    class Replying(Handler):
        def do_GET(self):
            self.reply(*(waiting.pop(0) if len(waiting) > 1 else waiting[0]))

    return Replying


def closed_url():
    with serve(Handler) as url:
        return url
