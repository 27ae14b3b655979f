"""Who may reach an app, how much they may send, and what a browser may do with the answer."""

import hashlib
import hmac
import re

from fastapi import FastAPI, Request
from fastapi.responses import RedirectResponse, Response
from starlette.datastructures import MutableHeaders
from starlette.types import Message, Receive, Scope, Send

from aesfeat.server.errors import Refusal, error_response, log_failure

LOCAL_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    """Wraps an app whose `state.most_bytes` is the longest body that it takes."""

    def __init__(self, app: FastAPI, token: str | None = None) -> None:
        self.app = app
        self.digest = _digest(token) if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request, received = Request(scope), 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._check_size(received)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            responder = self._admit(request)
        except Refusal as refusal:
            responder = error_response(refusal)
        try:
            await responder(scope, receive_within_limit, send_with_headers)
        except Exception as error:  # The app has answered 500.
            log_failure(error)

    def _admit(self, request: Request) -> FastAPI | Response:
        if not (self.digest or LOCAL_HOST.fullmatch(request.headers.get("host", ""))):
            # Another site can point its own name at 127.0.0.1, and then counts as this one.
            message = (
                "Use the address that aesfeat printed. Any other needs a token: AESFEAT_TOKEN."
            )
            raise Refusal(403, message, "Host")
        if _is_from_another_site(request):
            raise Refusal(403, "Pages of other sites may not use this server.", "Origin")
        if self.digest and request.scope["path"] != "/healthz":
            # Browsers share cookies between ports, so each token has a cookie of its own.
            cookie = f"aesfeat-{_digest(self.digest)[:8]}"
            if _is_front_page(request) and self._is_token(request.query_params.get("token", "")):
                welcome = RedirectResponse("./", 303)
                secure = request.scope["scheme"] == "https"
                welcome.set_cookie(
                    cookie, self.digest, secure=secure, httponly=True, samesite="strict"
                )
                return welcome
            scheme, _, token = request.headers.get("authorization", "").partition(" ")
            has_header = scheme.lower() == "bearer" and self._is_token(token.strip())
            if not (has_header or _same(request.cookies.get(cookie, ""), self.digest)):
                message = "Send `Authorization: Bearer TOKEN`, or open the link aesfeat printed."
                raise Refusal(401, message, "Authorization", {"WWW-Authenticate": "Bearer"})
        self._check_size(int(request.headers.get("content-length", 0)))
        return self.app

    def _is_token(self, given: str) -> bool:
        return _same(_digest(given), self.digest or "")

    def _check_size(self, size: int) -> None:
        if size > (most := self.app.state.most_bytes):
            raise Refusal(413, f"A request may hold {most:,} bytes at most. Send less at a time.")


def _is_from_another_site(request: Request) -> bool:
    """A link from elsewhere may open the front page, and nothing more."""
    headers = request.headers
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if site == "same-origin":  # The browser's word, which holds where a proxy has changed Host.
        return False
    if origin is not None and origin.partition("://")[2] != headers.get("host"):
        return True
    is_link = _is_front_page(request) and headers.get("sec-fetch-dest") == "document"
    return site not in (None, "none") and not is_link


def _is_front_page(request: Request) -> bool:
    return (request.method, request.scope["path"]) == ("GET", "/")


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
