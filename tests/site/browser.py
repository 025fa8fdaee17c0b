"""Headless Chromium, driven over its DevTools pipe."""

import base64
import json
import os
import shutil
import subprocess
from itertools import count

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

_FLAGS = [
    *(
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--hide-scrollbars",
    ),
    *("--disable-background-networking", "--disable-component-update", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-pipe",
]
# Chromium reads commands from descriptor 3 and answers on 4.
_ON_PIPES = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
_TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
_KEY_CODES = {"Enter": 13, "Escape": 27, "ArrowUp": 38, "ArrowDown": 40}
_KEY_CODES |= {"Tab": 9, "PageDown": 34, "ArrowLeft": 37}


class Browser:
    def __init__(self, profile_folder):
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        self._process = subprocess.Popen(
            [*_ON_PIPES, CHROMIUM, *_FLAGS, *as_root, f"--user-data-dir={profile_folder}", "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._ids, self._unread, self._session, self.events = count(1), b"", None, []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1440, 900)

    def close(self):
        self._session = None
        self.call("Browser.close")
        self._process.communicate(timeout=30)

    def call(self, method, **params):
        message = {"id": next(self._ids), "method": method, "params": params}
        if self._session:
            message["sessionId"] = self._session
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (reply := self._receive()).get("id") != message["id"]:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            chunk = self._process.stdout.read1()
            assert chunk, "Chromium has exited"
            self._unread += chunk
        text, _, self._unread = self._unread.partition(b"\0")
        if "method" in (message := json.loads(text)):
            self.events.append(message)
        return message

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, url):
        for address in ("about:blank", url):  # or a change of only the fragment would load nothing
            self.events.clear()
            self.call("Page.navigate", url=address)
            while not self.seen("Page.loadEventFired"):
                self._receive()
        self.settle()

    def evaluate(self, script):
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def settle(self):
        """A graph is measured in one frame and drawn in the next, and again if its list then appears."""
        self.evaluate(f"{_TWO_FRAMES}.then(() => {_TWO_FRAMES})")

    def go_back(self):
        self.evaluate("new Promise(done => { onhashchange = () => done(); history.back() })")
        self.settle()

    def wait_until(self, condition):
        """For what the browser animates."""
        self.evaluate(
            f"""new Promise((done, fail) => {{
                const look = () => ({condition}) ? done() : requestAnimationFrame(look);
                look();
                setTimeout(fail, 20000);
            }})"""
        )

    def touch(self, kind, *fingers):
        points = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(fingers)]
        self.call("Input.dispatchTouchEvent", type=f"touch{kind}", touchPoints=points)
        self.settle()

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({selector!r})].map(one => one.textContent)")

    def centre_of(self, selector):
        return self.evaluate(
            f"""{{ const one = document.querySelector({selector!r});
            if (one instanceof HTMLElement) one.scrollIntoView({{block: "nearest"}});
            const box = one.getBoundingClientRect(); [box.x + box.width / 2, box.y + box.height / 2] }}"""
        )

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)
        self.settle()

    def click(self, selector):
        x, y = self.centre_of(selector)
        for kind in ("Pressed", "Released"):
            self.mouse(kind, x, y, button="left", clickCount=1)

    def press(self, *keys):
        for key in keys:
            meaning = {"text": key} if len(key) == 1 else {"windowsVirtualKeyCode": _KEY_CODES[key]}
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, **meaning)
        self.settle()

    def resize(self, width, height):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def prefer(self, scheme):
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def screenshot(self, path):
        self.settle()
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
