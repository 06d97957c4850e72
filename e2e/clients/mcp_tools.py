"""Drives belay with the official MCP client.

Arguments: "legacy" or "auto", then belay's path for stdio, or the URL, the CA's file and the key for HTTP.
"""

import os
import ssl
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

mode, *where = sys.argv[1:]
# Without sessions, calls over HTTP share a shell only if they name a conversation.
named = {"conversation": "one"} if mode == "auto" and len(where) > 1 else {}


@dataclass
class User:
    answers: list[Literal["accept", "decline", "cancel"]] = field(default_factory=list)
    asked: list[str] = field(default_factory=list)

    async def __call__(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        self.asked.append(params.message)
        return types.ElicitResult(action=self.answers.pop(0))


@asynccontextmanager
async def connect(user: User | None) -> AsyncIterator[Client]:
    if len(where) == 1:
        stdio = StdioServerParameters(command=where[0], args=["mcp", "serve"], env=dict(os.environ))
        async with Client(stdio, mode=mode, elicitation_callback=user) as client:
            yield client
        return
    url, ca, key = where
    trust, headers = ssl.create_default_context(cafile=ca), {"Authorization": "Bearer " + key}
    async with httpx2.AsyncClient(verify=trust, headers=headers, timeout=60) as http:
        transport = streamable_http_client(url + "mcp", http_client=http)
        async with Client(transport, mode=mode, elicitation_callback=user) as client:
            yield client


async def call(client: Client, tool: str, ok: bool = True, **arguments: object) -> dict[str, Any]:
    result = await client.call_tool(tool, arguments | named)
    assert result.is_error != ok, (tool, arguments, result)
    assert isinstance(result.content[0], types.TextContent), result
    return {**(result.structured_content or {}), "said": result.content[0].text}


async def tools_work(client: Client) -> None:
    assert (client.protocol_version == "2026-07-28") == (mode == "auto"), client.protocol_version
    listed = {tool.name for tool in (await client.list_tools()).tools}
    direct = {"run_command", "read_file", "write_file", "list_dir", "install_package"}
    assert listed == direct | {"run_task", "diff", "undo"}, listed

    ran = await call(client, "run_command", ok=False, command="echo out; echo err >&2; exit 3")
    assert (ran["output"], ran["stdout"], ran["stderr"], ran["exit_code"]) == ("out\nerr\n", "out\n", "err\n", 3), ran

    await call(client, "write_file", path="sub/note", content="héllo\n")
    assert (await call(client, "read_file", path="sub/note", max_bytes=100))["said"] == "héllo\n"
    assert "note" in (await call(client, "list_dir", path="sub"))["said"]
    await call(client, "run_command", command="cd sub && export COLOUR=teal")
    await call(client, "run_command", command="echo $COLOUR > note")
    assert "-héllo\n+teal" in (await call(client, "diff"))["said"]
    await call(client, "undo")
    assert Path("sub/note").read_text() == "héllo\n"
    await call(client, "run_command", command="cd ..")
    await call(client, "undo")
    assert not Path("sub").exists()
    assert "nothing to undo" in (await call(client, "undo", ok=False))["said"]

    steps: list[str | None] = []

    async def progress(progress: float, total: float | None, message: str | None) -> None:
        steps.append(message)

    task = {"task": "run: touch a\nrun: touch b\nrun: echo is-$((6*7))"}
    done = (await client.call_tool("run_task", task | named, progress_callback=progress)).structured_content
    assert done["status"] == "done" and "is-42" in done["text"] and Path("b").exists(), done
    while "touch a" not in steps:
        await anyio.sleep(0.02)
    await call(client, "undo", id=done["undo_id"])
    assert not Path("a").exists() and not Path("b").exists()


async def approvals_work(client: Client, user: User) -> None:
    for answer in ("decline", "cancel"):
        user.answers = [answer]
        assert (await call(client, "run_command", ok=False, command="touch ../no"))["fate"] == "rejected"
    assert "touch ../no" in user.asked[0] and not Path("../no").exists(), user.asked

    user.answers = ["accept"]
    await call(client, "write_file", path="../yes", content="approved\n")
    assert "+approved" in user.asked[-1] and Path("../yes").read_text() == "approved\n", user.asked

    user.answers = ["accept", "decline"]
    await call(client, "run_task", task="run: echo once >> log\nrun: touch ../first\nrun: touch ../second")
    assert Path("log").read_text() == "once\n" and Path("../first").exists() and not Path("../second").exists()

    user.answers = ["accept"] * 3
    async with anyio.create_task_group() as group:
        for n in range(3):
            group.start_soon(client.call_tool, "run_command", {"command": f"echo {n} >> ../parallel"} | named)
    assert sorted(Path("../parallel").read_text().split()) == ["0", "1", "2"] and not user.answers


async def main() -> None:
    user = User()
    async with connect(user) as client:
        await tools_work(client)
        assert not user.asked, user.asked
        await approvals_work(client, user)
    async with connect(None) as client:
        barred = await call(client, "run_command", ok=False, command="touch ../unasked")
        assert barred["exit_code"] == 126 and "touch ../unasked" in barred["said"], barred
        barred = await call(client, "run_task", ok=False, task="run: touch ../unasked")
        assert "Not run: touch ../unasked" in barred["said"] and "needs approval" in barred["said"], barred
        assert not Path("../unasked").exists()


anyio.run(main)
print("all is well")
