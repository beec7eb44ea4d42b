"""A scripted model on loopback that streams the four APIs which the clients speak."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

RECAP = "<summary>\n## Objective\nSome work was done.\n</summary>"
"""The answer to a request for a title or a compaction. It loses everything, on purpose."""
_ASKS_FOR_RECAP = (
    "You MUST summarize",
    "CONTEXT CHECKPOINT COMPACTION",
    "create a detailed summary",
)


class Move(NamedTuple):
    """The model's next answer: a tool call if it names a tool, or else the text."""

    text: str = "Done."
    tool: str | None = None
    input: object = None
    tokens: int = 100
    """The usage that it reports. A high one makes a client compact."""
    namespace: str | None = None
    """Of a function that Codex offers outside its code tool."""


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.moves, self.requests = [], []
        self.lessons, self.batches = "", []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, body):
        if "# End of the data" in json.dumps(body):
            self.batches.append(body)
            return Move(self.lessons)
        last = json.dumps((body.get("messages") or body.get("input") or body["contents"])[-2:])
        has_tools = body.get("tools") or "additional_tools" in json.dumps(body.get("input"))
        if not has_tools or any(words in last for words in _ASKS_FOR_RECAP):
            return Move(RECAP)
        self.requests.append(json.dumps(body, ensure_ascii=False))
        return self.moves.pop(0) if self.moves else Move()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        events = _APIS.get(self.path.partition("?")[0].rpartition(":")[2])
        if events is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(self.server.answer(body)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:22]}"


def _messages(move):
    usage = {"input_tokens": move.tokens, "output_tokens": 1}
    message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": "scripted"}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": move.text}
    if move.tool:
        block = {"type": "tool_use", "id": _id("toolu"), "name": move.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(move.input)}
    stop = {"stop_reason": "tool_use" if move.tool else "end_turn"}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def _responses(move):
    content = [{"type": "output_text", "text": move.text}]
    item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
    if move.tool:
        item = {"type": "custom_tool_call", "id": _id("ctc"), "call_id": _id("call")}
        item |= {"name": move.tool, "input": move.input}
    if move.namespace:
        item |= {"type": "function_call", "namespace": move.namespace}
        item["arguments"] = json.dumps(item.pop("input"))
    usage = {"input_tokens": move.tokens, "output_tokens": 1, "total_tokens": move.tokens + 1}
    response = {"id": _id("resp")}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def _chat_completions(move):
    delta = {"role": "assistant", "content": move.text}
    if move.tool:
        function = {"name": move.tool, "arguments": json.dumps(move.input)}
        call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if move.tool else "stop"}
    usage = {"prompt_tokens": move.tokens, "completion_tokens": 1, "total_tokens": move.tokens + 1}
    chunk = {"id": _id("chatcmpl"), "object": "chat.completion.chunk"}
    yield chunk | {"choices": [{"index": 0, "delta": delta}]}
    yield chunk | {"choices": [end], "usage": usage}


def _generate_content(move):
    call = {"functionCall": {"name": move.tool, "args": move.input}}
    content = {"role": "model", "parts": [call if move.tool else {"text": move.text}]}
    usage = {"promptTokenCount": move.tokens, "totalTokenCount": move.tokens + 1}
    yield {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}


_APIS = {
    "streamGenerateContent": _generate_content,
    "/v1/messages": _messages,
    "/v1/responses": _responses,
    "/v1/chat/completions": _chat_completions,
}
