"""Headless Chromium, driven over a pair of pipes by the DevTools protocol."""
import base64
import json
import os
import select
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

CHROMIUM = shutil.which("chromium")
SECONDS_PER_ANSWER = 120
FLAGS = ["--headless", "--no-sandbox", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--use-angle=swiftshader", "--enable-unsafe-swiftshader",
         "--hide-scrollbars", "--remote-debugging-pipe"]


class Browser:
    def __init__(self, width: int = 1400, height: int = 860) -> None:
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # Chromium wants its commands on descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", str(CHROMIUM), *FLAGS,
             f"--user-data-dir={self.profile.name}", "about:blank"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.received = b""
        self.calls = 0
        self.session: dict[str, str] = {}
        self.events: list[Any] = []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def close(self) -> None:
        with self.process:
            self.process.terminate()
        self.profile.cleanup()

    def receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.received:
            if not select.select([self.process.stdout], [], [], SECONDS_PER_ANSWER)[0]:
                raise TimeoutError("Chromium does not answer")
            if not (more := os.read(self.process.stdout.fileno(), 1 << 20)):
                raise EOFError("Chromium has ended")
            self.received += more
        text, self.received = self.received.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **params: Any) -> Any:
        assert self.process.stdin
        self.calls += 1
        command = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != self.calls:
            pass
        if "result" not in answer or "exceptionDetails" in answer["result"]:
            raise RuntimeError(f"{method} {params}: {answer}")
        return answer["result"]

    def open(self, page: Path) -> None:
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri())
        while not self.events_named("Page.loadEventFired"):
            self.receive()
        self.settle()

    def events_named(self, method: str) -> list[Any]:
        return [event["params"] for event in self.events if event["method"] == method]

    def errors(self) -> list[Any]:
        logged = [each for each in self.events_named("Log.entryAdded") if each["entry"]["level"] == "error"]
        return logged + self.events_named("Runtime.exceptionThrown")

    def evaluate(self, script: str) -> Any:
        return self.call("Runtime.evaluate", expression=script, awaitPromise=True,
                         returnByValue=True)["result"].get("value")

    def settle(self) -> None:
        """A change takes a frame to lay out, one to reach the other plots, and one to draw."""
        for _ in range(4):
            self.evaluate("new Promise(requestAnimationFrame)")

    def texts(self, selector: str) -> list[str]:
        return list(self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(n => n.textContent)"))

    def place(self, selector: str, across: float = 0.5, down: float = 0.5, text: str = "") -> dict[str, float]:
        """A point in the first element that matches and holds the text."""
        return dict(self.evaluate(f"""{{
            const node = [...document.querySelectorAll({json.dumps(selector)})]
                .find(each => each.textContent.includes({json.dumps(text)}));
            node.scrollIntoView({{block: 'nearest'}});
            const box = node.getBoundingClientRect();
            ({{x: box.left + {across} * box.width, y: box.top + {down} * box.height}})}}"""))

    def hover(self, place: dict[str, float]) -> None:
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        self.settle()

    def drag(self, start: dict[str, float], end: dict[str, float], clicks: int = 1) -> None:
        self.call("Input.dispatchMouseEvent", type="mousePressed", button="left", clickCount=clicks, **start)
        if end != start:
            self.call("Input.dispatchMouseEvent", type="mouseMoved", button="left", buttons=1, **end)
        self.call("Input.dispatchMouseEvent", type="mouseReleased", button="left", clickCount=clicks, **end)
        self.settle()

    def click(self, selector: str, text: str = "", clicks: int = 1) -> None:
        place = self.place(selector, text=text)
        self.drag(place, place, clicks)

    def enter(self, selector: str, value: object) -> None:
        self.evaluate(f"""{{
            const node = document.querySelector({json.dumps(selector)});
            node.value = {json.dumps(value)};
            for (const type of ['input', 'change']) node.dispatchEvent(new Event(type));}}""")
        self.settle()

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
