"""Drives belay with the official ACP client, as an editor would. The argument is belay's path."""

import asyncio
import os
import sys
from pathlib import Path
from typing import Any, cast

import acp
from acp import schema


class Editor:
    def __init__(self) -> None:
        self.updates: list[dict[str, Any]] = []
        self.answers: list[str] = []
        self.asked: list[schema.ToolCallUpdate] = []

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        self.updates.append(update.model_dump(mode="json", by_alias=True))

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        self.asked.append(tool_call)
        kind = self.answers.pop(0)
        chosen = next(option.option_id for option in options if option.kind == kind)
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(outcome="selected", option_id=chosen))

    def of(self, kind: str) -> list[dict[str, Any]]:
        return [update for update in self.updates if update["sessionUpdate"] == kind]

    def said(self, who: str = "agent") -> str:
        return "".join(update["content"]["text"] for update in self.of(who + "_message_chunk"))

    async def until(self, kind: str) -> None:
        while not self.of(kind):
            await asyncio.sleep(0.02)


def start(editor: Editor) -> Any:
    # An editor starts its agents wherever it likes.
    return acp.spawn_agent_process(cast(acp.Client, editor), sys.argv[1], "acp", env=os.environ, cwd=Path.home())


async def main() -> None:
    editor, here = Editor(), os.getcwd()

    async def prompt(text: str, reason: str = "end_turn") -> None:
        editor.updates.clear()
        answer = await agent.prompt(session_id=session, prompt=[schema.TextContentBlock(text=text)])
        assert answer.stop_reason == reason, (text, answer)

    async with start(editor) as (agent, _):
        hello = await agent.initialize(protocol_version=1)
        assert hello.protocol_version == 1 and hello.agent_capabilities.load_session, hello
        session = (await agent.new_session(cwd=here, mcp_servers=[])).session_id
        await editor.until("available_commands_update")
        assert "undo" in [command["name"] for command in editor.updates[0]["availableCommands"]], editor.updates

        Path("app.conf").write_text("port=80\n")
        await prompt("run: sed -i s/80/81/ app.conf")
        (call,) = editor.of("tool_call")
        running, ended = editor.of("tool_call_update")
        assert (call["kind"], call["title"]) == ("execute", "sed -i s/80/81/ app.conf"), call
        assert (running["status"], ended["status"]) == ("in_progress", "completed"), editor.updates
        diff = ended["content"][0]
        assert (diff["path"], diff["oldText"], diff["newText"]) == (here + "/app.conf", "port=80\n", "port=81\n"), diff
        assert editor.said().startswith("Done.") and not editor.asked, editor.updates
        await prompt("/undo")
        assert Path("app.conf").read_text() == "port=80\n" and "app.conf" in editor.said(), editor.updates

        editor.answers = ["allow_once", "reject_once"]
        await prompt("run: touch ../yes\nrun: touch ../no")
        assert [call.title for call in editor.asked] == ["touch ../yes", "touch ../no"], editor.asked
        assert Path("../yes").exists() and not Path("../no").exists()
        assert editor.of("tool_call_update")[-1]["status"] == "failed", editor.updates

        editor.updates.clear()
        stalled = asyncio.create_task(prompt("run: tail -f app.conf", "cancelled"))
        await editor.until("tool_call_update")
        await agent.cancel(session_id=session)
        await stalled

        await agent.set_session_mode(session_id=session, mode_id="plan")
        await prompt("run: touch planned")
        assert not Path("planned").exists()

    editor.updates.clear()
    async with start(editor) as (agent, _):
        await agent.initialize(protocol_version=1)
        assert [s.session_id for s in (await agent.list_sessions(cwd=here)).sessions] == [session]
        loaded = await agent.load_session(cwd=here, session_id=session, mcp_servers=[])
        assert loaded.modes.current_mode_id == "plan", loaded
        assert editor.said("user").startswith("run: sed -i") and "Done." in editor.said(), editor.updates
        assert [call["status"] for call in editor.of("tool_call")][:3] == ["completed", "completed", "failed"]

        await prompt("/plan off")
        assert editor.of("current_mode_update")[0]["currentModeId"] == "default", editor.updates
        await prompt("run: touch planned")
        assert Path("planned").exists()
        await agent.close_session(session_id=session)


asyncio.run(main())
print("all is well")
