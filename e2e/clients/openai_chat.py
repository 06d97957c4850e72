"""Drives belay with the official OpenAI client. Arguments: the URL, the CA's file and the key."""

import ssl
import sys
from pathlib import Path

import openai
from openai.types.chat import ChatCompletionMessageParam

url, ca, key = sys.argv[1:]
http = openai.DefaultHttpxClient(verify=ssl.create_default_context(cafile=ca))
client = openai.OpenAI(base_url=url + "v1", api_key=key, http_client=http, timeout=60)


def task(text: str) -> list[ChatCompletionMessageParam]:
    return [{"role": "system", "content": "Be brief."}, {"role": "user", "content": [{"type": "text", "text": text}]}]


assert [m.id for m in client.models.list()] == ["terminal-agent", "belay"]
assert client.models.retrieve("belay").id == "belay"

whole = client.chat.completions.create(model="terminal-agent", messages=task("run: echo is-$((6*7))"))
assert "is-42" in (whole.choices[0].message.content or ""), whole
assert whole.usage and (whole.usage.prompt_tokens, whole.usage.total_tokens) == (200, 240), whole

with client.chat.completions.stream(
    model="belay", messages=task("run: echo is-$((6*7))"), stream_options={"include_usage": True}
) as stream:
    streamed = stream.get_final_completion()
assert streamed.choices[0].message.content == whole.choices[0].message.content, streamed
assert streamed.choices[0].finish_reason == "stop" and streamed.usage == whole.usage, streamed

chunks = client.chat.completions.create(model="belay", messages=task("run: touch ../never"), stream=True)
answer = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
assert "Not run: touch ../never" in answer and not Path("../never").exists(), answer

for caller, model, text, error in (
    (client.with_options(api_key="wrong"), "belay", "hello", openai.AuthenticationError),
    (client, "another", "hello", openai.NotFoundError),
    (client, "belay", " ", openai.BadRequestError),
    (client, "belay", "run: echo once >> runs\nfail", openai.InternalServerError),
):
    try:
        caller.chat.completions.create(model=model, messages=task(text))
    except error:
        continue
    raise AssertionError(f"{text!r} gave no {error}")
assert Path("runs").read_text() == "once\n", "the client tried a failed task again"
