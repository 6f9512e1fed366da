"""Headless Chromium, driven over a pipe. It can resolve no host name."""

import json
import os
import select
import shutil
import subprocess
from pathlib import Path

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--window-size=1360,900",
    "--remote-debugging-pipe",
]
TIMEOUT_S = 120


class Browser:
    def __init__(self, directory):
        self.downloads = Path(directory) / "downloads"
        self.events, self.buffer, self.message_id, self.session = [], b"", 0, None
        # Chromium reads commands from descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", CHROMIUM, *FLAGS]
        command.append(f"--user-data-dir={directory}/profile")
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        where = {"behavior": "allowAndName", "downloadPath": str(self.downloads), "eventsEnabled": True}
        self.call("Browser.setDownloadBehavior", **where)
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self):
        self.process.communicate(timeout=TIMEOUT_S)

    def receive_event(self):
        while b"\0" not in self.buffer:
            assert select.select([self.process.stdout], [], [], TIMEOUT_S)[0], "Chromium timed out"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has exited"
            self.buffer += more
        text, self.buffer = self.buffer.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def wait_for_event(self, matches, since):
        return next(filter(matches, self.events[since:]), None) or next(filter(matches, iter(self.receive_event, None)))

    def call(self, method, **parameters):
        self.message_id += 1
        message = {"id": self.message_id, "method": method, "params": parameters}
        if self.session:
            message["sessionId"] = self.session
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        answer = self.wait_for_event(lambda event: event.get("id") == self.message_id, len(self.events))
        assert "error" not in answer, answer
        return answer["result"]

    def open(self, path):
        self.events.clear()
        self.url = Path(path).resolve().as_uri()
        self.call("Page.navigate", url=self.url)
        self.wait_for_event(lambda event: event.get("method") == "Page.loadEventFired", 0)

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, userGesture=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def download(self, expression):
        """Returns the bytes of the file that the expression makes the page save."""
        since = len(self.events)
        self.evaluate(expression)
        done = self.wait_for_event(lambda event: event.get("params", {}).get("state") == "completed", since)
        return (self.downloads / done["params"]["guid"]).read_bytes()

    def get_console_messages_and_requests(self):
        """Returns the console messages since the page was opened, and all requests except the page's own."""
        self.evaluate("0")
        console_methods = ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")
        requests = [
            e["params"]["request"]["url"] for e in self.events if e.get("method") == "Network.requestWillBeSent"
        ]
        return [e["params"] for e in self.events if e.get("method") in console_methods] + [
            u for u in requests if u != self.url
        ]
