"""Turns the events of belay -p --json into Harbor's trajectory format, ATIF."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harbor.models.trajectories import Agent, FinalMetrics, Observation, ObservationResult, Step, ToolCall, Trajectory

type Event = dict[str, Any]


def read_trajectory(path: Path, version: str) -> Trajectory | None:
    """Returns None where the task never started. A run that was cut short has steps, but no totals."""
    events = list(_events(path)) if path.exists() else []
    task = next((event for event in events if event["type"] == "task"), None)
    if task is None:
        return None
    turns: list[list[Event]] = []
    for event in events:
        if event["type"] == "request":
            turns.append([])
        elif turns:
            turns[-1].append(event)
    steps = [Step(step_id=1, source="user", message=task["text"])]
    steps += [_step(number, turn) for number, turn in enumerate(turns, start=2)]
    totals = None
    if usage := events[-1].get("usage"):
        totals = FinalMetrics(
            total_prompt_tokens=usage["input_tokens"],
            total_completion_tokens=usage["output_tokens"],
            total_cost_usd=None if usage.get("unpriced") else usage["usd"],
            total_steps=len(steps),
        )
    agent = Agent(name="belay", version=version, model_name=task.get("model"))
    return Trajectory(session_id=task.get("conversation"), agent=agent, steps=steps, final_metrics=totals)


def _events(path: Path) -> Iterator[Event]:
    with path.open("rb") as lines:
        # The last line of a run that was killed may be half written.
        yield from (json.loads(line) for line in lines if line.endswith(b"\n"))


def _step(number: int, turn: list[Event]) -> Step:
    def said(kind: str) -> str:
        return "".join(event["text"] for event in turn if event["type"] == kind)

    calls: list[ToolCall] = []
    results: list[ObservationResult] = []
    for event in turn:
        if event["type"] == "outcome":
            action, outcome = event["action"], event["outcome"]
            call = f"call-{number}-{len(calls) + 1}"
            calls.append(
                ToolCall(tool_call_id=call, function_name=action["tool"], arguments={"command": action["command"]})
            )
            content = "\n".join(filter(None, (outcome.get(part) for part in ("output", "stderr", "note"))))
            extra = {"fate": outcome["fate"], "exit_code": outcome["exit_code"]}
            results.append(ObservationResult(source_call_id=call, content=content, extra=extra))
    return Step(
        step_id=number,
        source="agent",
        message=said("text"),
        reasoning_content=said("reasoning") or None,
        tool_calls=calls or None,
        observation=Observation(results=results) if results else None,
    )
