"""Take an address, and answer on it until told to stop."""

import ipaddress
import multiprocessing
import os
import signal
import socket
import threading
from contextvars import Context

import uvicorn
from fastapi import FastAPI

from aesfeat.server.guard import Guard
from aesfeat.support.messages import AesfeatError, option

STOPS = (signal.SIGINT, signal.SIGTERM)


def listen(host: str, port: int, token: str | None) -> socket.socket:
    if token and not (token.isascii() and token.isprintable() and " " not in token):
        raise AesfeatError("The token must be ASCII letters, digits and signs, with no spaces.")
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise AesfeatError(f"{option('host', host)} is no address. Try 127.0.0.1.") from None
    family, *_, address = min(found)  # IPv4, where a name has both.
    if not (token or ipaddress.ip_address(address[0]).is_loopback):
        raise AesfeatError(
            f"Other machines could reach {option('host', host)}, so it needs a token. "
            "Set AESFEAT_TOKEN to a long random text."
        )
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise AesfeatError(
            f"Cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}.",
            f"Choose another {option('port')} (0 takes a free one), or check {option('host')}.",
        ) from None
    # Otherwise each answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def serve(app: FastAPI, listener: socket.socket, token: str | None, greeting: str) -> None:
    """Print the greeting, and return after SIGTERM or Ctrl+C, once what was accepted is done."""
    # An access log would hold tokens and file names.
    config = uvicorn.Config(
        Guard(app, token), ws="none", access_log=False, log_level="warning", server_header=False
    )
    server = uvicorn.Server(config)
    # uvicorn repeats the signal once it has stopped, which would make a clean stop a failure.
    earlier = [signal.signal(stop, server.handle_exit) for stop in STOPS]
    print(greeting, flush=True)
    try:
        # Requests must not share the command's progress bars and its list of notices.
        Context().run(server.run, [listener])
    finally:
        for stop, handler in zip(STOPS, earlier, strict=True):
            signal.signal(stop, handler)


def belong_to_server() -> None:
    """In a process that it started: end with the server, and leave it the signals to stop."""

    def end_with_server() -> None:
        if server := multiprocessing.parent_process():
            server.join()
            os._exit(1)

    for stop in STOPS:
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=end_with_server, daemon=True).start()
