"""Drives the adapter with the real belay, a scripted model, and a directory in place of a container."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path, PurePosixPath
from typing import Any
from unittest import mock

from harbor.agents.installed.base import NonZeroAgentExitCodeError
from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.models.agent.context import AgentContext
from harbor.models.trajectories import Trajectory

from belay_agent import EVENTS, Belay

INSTRUCTION = "- Write 'made' to $(touch leaked) \"out\".\nThen stop."


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["Authorization"] != "Bearer right":
            self.send_error(401)
            return
        delta: dict[str, Any] = {"content": "Done."}
        if request["messages"][-1]["role"] == "user":
            function = {"name": "run_command", "arguments": json.dumps({"command": "echo made | tee out"})}
            delta = {"tool_calls": [{"index": 0, "id": "a", "type": "function", "function": function}]}
        choice = {"index": 0, "delta": delta, "finish_reason": "stop"}
        chunk = {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())


class Adapter(unittest.IsolatedAsyncioTestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ("app", "logs", "installed-agent"):
            (self.root / name).mkdir()
        self.server = self.enterContext(HTTPServer(("127.0.0.1", 0), Model))
        threading.Thread(target=self.server.serve_forever).start()
        self.addCleanup(self.server.shutdown)
        self.passed: set[str] = set()

    def execute(self, command: str, env: dict[str, str] | None = None, **_: object) -> ExecResult:
        if "apt-get" in command:  # this container has no package manager
            return ExecResult(return_code=0)
        self.passed |= set(env or {})
        done = subprocess.run(
            ["bash", "-c", command.replace("/installed-agent", f"{self.root}/installed-agent")],
            cwd=self.root / "app",
            env={"PATH": os.defpath, "HOME": str(self.root), "TMPDIR": str(self.root), **(env or {})},
            capture_output=True,
            text=True,
            check=False,
        )
        return ExecResult(stdout=done.stdout, stderr=done.stderr, return_code=done.returncode)

    async def attempt(self, key: str = "right", tokens: int | None = None) -> Belay:
        container = mock.create_autospec(BaseEnvironment, instance=True)
        container.exec.side_effect = self.execute
        container.upload_file.side_effect = lambda source, target: shutil.copyfile(source, f"{self.root}{target}")
        url = f"http://127.0.0.1:{self.server.server_port}/v1"
        agent = Belay(
            logs_dir=self.root / "logs",
            environment_logs_dir=PurePosixPath(self.root / "logs"),
            model_name="llm/scripted",
            extra_env={"LLM_URL": url, "LLM_API_KEY": key, "OPENAI_API_KEY": "another's"},
            binary=os.environ["BELAY_TEST_BINARY"],
            tokens=tokens,
        )
        await agent.setup(container)
        await agent.run(INSTRUCTION, container, AgentContext())
        return agent

    async def test_a_task_is_done_and_reported(self) -> None:
        agent, context = await self.attempt(), AgentContext()
        agent.populate_context_post_run(context)
        self.assertEqual(os.listdir(self.root / "app"), ["out"])
        self.assertEqual(self.passed, {"LLM_URL", "LLM_API_KEY"})
        self.assertEqual((context.n_input_tokens, context.n_output_tokens, context.cost_usd), (200, 40, None))
        trajectory = Trajectory.model_validate_json((self.root / "logs/trajectory.json").read_text())
        self.assertEqual([step.message for step in trajectory.steps], [INSTRUCTION, "", "Done."])
        self.assertEqual(trajectory.to_json_dict()["steps"][1]["observation"]["results"][0]["content"].strip(), "made")

    async def test_a_killed_run_keeps_its_steps(self) -> None:
        agent, events = await self.attempt(), self.root / "logs" / EVENTS
        events.write_bytes(events.read_bytes()[:-10])
        trajectory = agent.convert_trajectory(events.parent)
        assert trajectory is not None
        self.assertEqual((len(trajectory.steps), trajectory.final_metrics), (3, None))

    async def test_a_spent_budget_is_for_the_verifier_to_judge(self) -> None:
        await self.attempt(tokens=1)
        self.assertIn('"status":"budget"', (self.root / "logs" / EVENTS).read_text())

    async def test_a_wrong_key_is_an_error(self) -> None:
        with self.assertRaises(NonZeroAgentExitCodeError):
            await self.attempt(key="wrong")
