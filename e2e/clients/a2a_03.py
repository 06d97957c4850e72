"""Drives belay with the official A2A 0.3 client. Arguments: the URL, the CA's file and the key."""

import asyncio
import ssl
import sys
from importlib.metadata import version
from pathlib import Path

import httpx
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory, create_text_message_object
from a2a.client.errors import A2AClientJSONRPCError
from a2a.types import Task, TaskIdParams, TaskQueryParams, TaskState
from a2a.utils import get_text_parts


async def send(client: Client, text: str, task: Task | None = None) -> Task:
    message = create_text_message_object(content=text)
    if task:
        message.task_id, message.context_id = task.id, task.context_id
    last = [event async for event in client.send_message(message)][-1]
    assert isinstance(last, tuple), last
    return last[0]


async def exercise(client: Client, name: str) -> None:
    asked = await send(client, f"run: touch ../{name}; echo made-$((6*7))")
    assert asked.status.state == TaskState.input_required, asked
    assert not Path("..", name).exists()
    done = await send(client, "yes", asked)
    assert done.status.state == TaskState.completed and done.artifacts, done
    assert "made-42" in get_text_parts(done.artifacts[0].parts)[0], done
    assert Path("..", name).exists()
    assert (await client.get_task(TaskQueryParams(id=done.id))).artifacts == done.artifacts

    asked = await send(client, "run: touch ../never")
    assert (await client.cancel_task(TaskIdParams(id=asked.id))).status.state == TaskState.canceled
    try:
        await client.get_task(TaskQueryParams(id="none"))
    except A2AClientJSONRPCError as e:
        assert e.error.code == -32001, e
    else:
        raise AssertionError("an unknown task gave no error")


async def main(url: str, ca: str, key: str) -> None:
    assert version("a2a-sdk").startswith("0.3.")
    trust = ssl.create_default_context(cafile=ca)
    async with httpx.AsyncClient(verify=trust, headers={"Authorization": f"Bearer {key}"}, timeout=60) as http:
        card = await A2ACardResolver(http, url).get_agent_card()
        await exercise(ClientFactory(ClientConfig(httpx_client=http, streaming=False)).create(card), "by-a2a-03")
        streaming = ClientFactory(ClientConfig(httpx_client=http)).create(card)
        await exercise(streaming, "by-a2a-03-stream")
        done = await send(streaming, "run: true")
        late = [task async for task, _ in streaming.resubscribe(TaskIdParams(id=done.id))]
        assert late[-1].status.state == TaskState.completed, late


asyncio.run(main(*sys.argv[1:]))
