"""Drives belay with the official A2A 1.0 client. Arguments: the URL, the CA's file and the key."""

import asyncio
import ssl
import sys
from pathlib import Path
from uuid import uuid4

import httpx
from a2a.client import Client, ClientConfig, create_client
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    ListTasksRequest,
    Message,
    Part,
    Role,
    SendMessageRequest,
    SubscribeToTaskRequest,
    Task,
    TaskState,
)
from a2a.utils.errors import TaskNotCancelableError, TaskNotFoundError


def request(text: str, task: str = "", context: str = "") -> SendMessageRequest:
    parts = [Part(text=text)]
    return SendMessageRequest(
        message=Message(message_id=str(uuid4()), role=Role.ROLE_USER, parts=parts, task_id=task, context_id=context)
    )


async def send(client: Client, text: str, task: str = "", context: str = "") -> Task:
    (response,) = [r async for r in client.send_message(request(text, task, context))]
    return response.task


async def converse(client: Client) -> None:
    first = await send(client, "run: export COLOUR=teal")
    second = await send(client, "run: echo is-$COLOUR", context=first.context_id)
    assert second.status.state == TaskState.TASK_STATE_COMPLETED, second
    assert "is-teal" in second.artifacts[0].parts[0].text, second
    assert await client.get_task(GetTaskRequest(id=second.id)) == second

    page = await client.list_tasks(ListTasksRequest(context_id=first.context_id, page_size=1))
    rest = await client.list_tasks(ListTasksRequest(context_id=first.context_id, page_token=page.next_page_token))
    assert [t.id for t in [*page.tasks, *rest.tasks]] == [second.id, first.id], (page, rest)

    for name, error in (("none", TaskNotFoundError), (second.id, TaskNotCancelableError)):
        try:
            await client.cancel_task(CancelTaskRequest(id=name))
        except error:
            continue
        raise AssertionError(f"canceling {name} gave no {error}")


async def approve(client: Client) -> None:
    asked = await send(client, "run: touch ../by-a2a-10")
    assert asked.status.state == TaskState.TASK_STATE_INPUT_REQUIRED, asked
    assert not Path("../by-a2a-10").exists()
    done = await send(client, "yes", task=asked.id)
    assert done.status.state == TaskState.TASK_STATE_COMPLETED, done
    assert Path("../by-a2a-10").exists()


async def stream(client: Client) -> None:
    events = [e async for e in client.send_message(request("run: echo streamed"))]
    assert events[0].HasField("task"), events
    assert "streamed" in events[-2].artifact_update.artifact.parts[0].text, events
    assert events[-1].status_update.status.state == TaskState.TASK_STATE_COMPLETED, events

    events = [e async for e in client.send_message(request("run: touch ../never"))]
    task = events[0].task
    states = []
    async for event in client.subscribe(SubscribeToTaskRequest(id=task.id)):
        if event.HasField("task"):
            states.append(event.task.status.state)
            await client.cancel_task(CancelTaskRequest(id=task.id))
        else:
            states.append(event.status_update.status.state)
    assert states == [TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_CANCELED], states


async def main(url: str, ca: str, key: str) -> None:
    trust = ssl.create_default_context(cafile=ca)
    trust.verify_flags |= ssl.VERIFY_X509_STRICT
    async with httpx.AsyncClient(verify=trust, headers={"Authorization": f"Bearer {key}"}, timeout=60) as http:
        blocking = await create_client(url, ClientConfig(httpx_client=http, streaming=False))
        await converse(blocking)
        await approve(blocking)
        await stream(await create_client(url, ClientConfig(httpx_client=http)))


asyncio.run(main(*sys.argv[1:]))
