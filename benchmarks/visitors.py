"""Visitors to the dashboard: a browser, and a session that asks alike but draws nothing."""

import asyncio
from contextlib import suppress
from typing import Protocol, cast
from urllib.parse import urlsplit

from playwright.async_api import Browser, Page
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from judgeviz.ui.navigation import ENTRIES

PATIENCE_SECONDS = 300
_LINKS = '[data-testid="stTopNavLink"], [data-testid="stTopNavDropdownLink"]'
_FAULTS = '[data-testid="stException"], .jv-notice.error'


class Visitor(Protocol):
    errors: list[str]

    async def go_to(self, page: str) -> None:
        """Returns when it has the whole page."""


class BrowserTab:
    def __init__(self, page: Page) -> None:
        self.page, self.errors, self._finished = page, list[str](), asyncio.Event()
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        page.on("pageerror", lambda error: self.errors.append(error.message))
        page.on("websocket", lambda socket: socket.on("framereceived", self._hear))

    @classmethod
    async def open(cls, browser: Browser, url: str) -> "BrowserTab":
        tab = cls(await browser.new_page(viewport={"width": 1440, "height": 800}))
        await tab.page.goto(url)
        await tab.page.wait_for_selector('[data-test-script-state="notRunning"] .jv-lead')
        return tab

    async def go_to(self, page: str) -> None:
        self._finished.clear()
        for entry in (entry for entry, names in ENTRIES.items() if page in names):
            await self.page.get_by_test_id("stTopNavSection").filter(has_text=entry).first.click()
        title = "Studies" if page == "data" else page.title()
        link = self.page.locator(_LINKS).filter(visible=True, has_text=title)
        await link.dispatch_event("click")
        await self._finished.wait()
        await self.page.evaluate("new Promise(requestAnimationFrame)")
        self.errors += await self.page.locator(_FAULTS).all_inner_texts()

    def _hear(self, frame: bytes | str) -> None:
        if _ends_a_page(ForwardMsg.FromString(cast(bytes, frame))):
            self._finished.set()


class BareSession:
    """It polls a running job as a browser does."""

    def __init__(self, socket: ClientConnection, query: str) -> None:
        self.socket, self.query, self.errors = socket, query, list[str]()
        self._page, self._finished = "", asyncio.Event()
        self._polling: asyncio.Task[None] | None = None
        self._listening = asyncio.create_task(self._listen())

    @classmethod
    async def open(cls, url: str) -> "BareSession":
        parts = urlsplit(url)
        socket = await connect(f"ws://{parts.netloc}/_stcore/stream", max_size=None, proxy=None)
        session = cls(socket, parts.query)
        await session.go_to("overview")
        return session

    async def go_to(self, page: str) -> None:
        self._stop_polling()
        self._page = "" if page == "overview" else page
        self._finished.clear()
        await self._ask()
        await self._finished.wait()

    async def close(self) -> None:
        self._stop_polling()
        self._listening.cancel()
        await self.socket.close()

    async def _ask(self, fragment: str = "") -> None:
        message = BackMsg()
        asked = message.rerun_script
        asked.page_name, asked.query_string = self._page, self.query
        asked.fragment_id, asked.is_auto_rerun = fragment, bool(fragment)
        await self.socket.send(message.SerializeToString())

    async def _listen(self) -> None:
        async for frame in self.socket:
            message = ForwardMsg.FromString(cast(bytes, frame))
            element = message.delta.new_element
            if element.HasField("exception") or "jv-notice error" in element.html.body:
                self.errors.append(element.exception.message or element.html.body)
            if message.HasField("page_not_found"):
                self.errors.append(f"{self._page} was not found")
            if message.HasField("auto_rerun") and self._page == "rerun":
                self._stop_polling()
                poll = message.auto_rerun
                self._polling = asyncio.create_task(self._poll(poll.fragment_id, poll.interval))
            if _ends_a_page(message):
                self._finished.set()

    async def _poll(self, fragment: str, seconds: float) -> None:
        with suppress(asyncio.CancelledError):
            while True:
                await asyncio.sleep(seconds)
                await self._ask(fragment)

    def _stop_polling(self) -> None:
        if self._polling:
            self._polling.cancel()


def _ends_a_page(message: ForwardMsg) -> bool:
    """The page's own "running" mark will not do: polling a job keeps it on."""
    ended = message.HasField("script_finished")
    return ended and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
