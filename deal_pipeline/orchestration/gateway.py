"""One address for the report's pages and for Dagster's webserver, which cannot serve files of ours."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from aiohttp import ClientSession, ClientTimeout, ClientWebSocketResponse, DummyCookieJar, WSMsgType, web
from yarl import URL

HOST = "127.0.0.1"
NOT_BUILT = "This page is not built yet. Materialize the job `refresh`, or run `deal-pipeline run` on this home."
# These describe one connection, and are not passed on to the next.
HOP_HEADERS = {"connection", "keep-alive", "transfer-encoding", "upgrade"}
Socket = web.WebSocketResponse | ClientWebSocketResponse


@web.middleware
async def _only_this_machine(request: web.Request, handler: Callable[[web.Request], Awaitable[Any]]) -> Any:
    """Another site's page could otherwise reach us by pointing its own name at this machine."""
    if request.url.host not in (HOST, "localhost"):
        raise web.HTTPBadRequest(text="Invalid host header")
    return await handler(request)


def _forwardable_headers(headers: Any) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers.items() if name.lower() not in HOP_HEADERS]


async def _relay(source: Socket, target: Socket) -> None:
    async for message in source:
        if message.type is WSMsgType.TEXT:
            await target.send_str(message.data)
    await target.close()


def gateway(reports: Path, dagster: str, client: ClientSession) -> web.Application:
    """Serves `reports` under /reports/, and passes every other request on to the address `dagster`."""

    async def page(request: web.Request) -> web.StreamResponse:
        path = (reports / (request.match_info["name"] or "index.html")).resolve()
        if not path.is_relative_to(reports.resolve()) or not path.is_file():
            raise web.HTTPNotFound(text=NOT_BUILT)
        return web.FileResponse(path, headers={"Cache-Control": "no-cache"})

    async def front_page(request: web.Request) -> web.StreamResponse:
        raise web.HTTPFound("/reports/")

    async def proxy(request: web.Request) -> web.StreamResponse:
        url = URL(dagster + request.raw_path, encoded=True)
        if request.headers.get("Upgrade", "").lower() == "websocket":
            protocols = [name.strip() for name in request.headers.get("Sec-WebSocket-Protocol", "").split(",")]
            browser = web.WebSocketResponse(protocols=protocols)
            async with client.ws_connect(url, protocols=protocols, max_msg_size=0) as server:
                await browser.prepare(request)
                await asyncio.gather(_relay(browser, server), _relay(server, browser), return_exceptions=True)
            return browser
        headers = _forwardable_headers(request.headers)
        body = await request.read()
        async with client.request(request.method, url, headers=headers, data=body, allow_redirects=False) as answer:
            return web.Response(
                status=answer.status, headers=_forwardable_headers(answer.headers), body=await answer.read()
            )

    app = web.Application(middlewares=[_only_this_machine])
    app.add_routes(
        [web.get("/reports", front_page), web.get("/reports/{name:.*}", page), web.route("*", "/{rest:.*}", proxy)]
    )
    return app


def gateway_client() -> ClientSession:
    """A client that changes nothing in what it passes on."""
    return ClientSession(
        auto_decompress=False,
        skip_auto_headers=["Accept-Encoding"],
        cookie_jar=DummyCookieJar(),
        timeout=ClientTimeout(total=None),
    )
