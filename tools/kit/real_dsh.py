"""Our own copy of dsh, driven through its web API."""

import json
import os
import re
import socket
import subprocess
import urllib.request
import uuid
from contextlib import ExitStack

from kit.world import until
from study_note.app.imports.log_turns import turns_in
from study_note.hosts.registry import Hosts
from study_note.system import native

# The 0.2.1rc2 wheel lacks a package that its page needs.
STAND_IN = """
const source = 'export class DirectoryPicker {}; export class DirectoryPickerError extends Error {}'
require('node:module').registerHooks({
  resolve: (name, context, next) => name === '@deepseek-ai/dsh-host-directory-picker'
    ? { url: 'data:text/javascript,' + source, shortCircuit: true } : next(name, context),
})
"""


class RealDsh:
    def __init__(self, program, world):
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        self.home, output = world.home, world.home / f"dsh-{self.port}.log"
        (stand_in := world.home / "stand-in.cjs").write_text(STAND_IN)
        options = os.environ.get("NODE_OPTIONS", "")
        environment = os.environ | {
            "NODE_OPTIONS": f'{options} --require "{stand_in.as_posix()}"',
            "DSH_HOME": str(world.home / ".dsh"),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_API_KEY": "dsh-own-key",
            "DEEPSEEK_BASE_URL": world.model.url,
        }
        command = [program, "--profile", "web", "--no-open", "--port", str(self.port)]
        with output.open("w") as file:
            self.process = subprocess.Popen(
                command, env=environment, stdout=file, stderr=file, **native.OWN_PROCESS_GROUP
            )
        self._output, self._running = output, ExitStack()
        self._running.enter_context(native.process_group(self.process.pid))

    def sign_in(self):
        url = until(lambda: re.search(r"dsh web: (\S+)", self._output.read_text()), seconds=90)[1]
        self.url = url
        self.browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        self.browser.open(url).close()
        return self

    def kill(self):
        self._running.close()
        self.process.wait()

    def call(self, method, **args):
        body = {"type": "client-request", "rpcId": uuid.uuid4().hex, "method": method}
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.port}/api/{method}",
            json.dumps(body | {"payload": {"args": args}}).encode(),
            {"content-type": "application/json"},
        )
        with self.browser.open(request) as response:
            result = json.load(response)["result"]
        assert result["ok"], result
        return result.get("value")

    def create(self):
        return self.call("session/create", request={"cwd": os.getcwd()})["sessionId"]

    def note(self, session, words):
        return self.command(session, f"/note {words}")

    def command(self, session, line):
        return self.call("commands/execute", agentId=session, line=line, submittedAttachments=[])[
            "result"
        ]

    def ask(self, session, question):
        content = [{"type": "text", "text": question}]
        request = {"requestId": uuid.uuid4().hex, "sessionId": session, "mode": "queue"}
        self.call("session/prompt", request=request | {"content": content})
        until(lambda: list(self.home.glob(f".dsh/sessions/*/{session}/session*.zstd")))
        until(lambda: question in [turn.question for turn in turns_in(self.log(session))])

    def log(self, session):
        return Hosts().resolve(f"dsh:{session}", None).path
