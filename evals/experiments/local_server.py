"""Serves small Hugging Face text-to-text models on loopback, in the shape of OpenAI's chat API.

Run it as a script, in an environment of its own with `torch` and `transformers`. It imports
nothing of Yesterlog. Decoding is greedy, so a prompt always gets the same reply.
"""

import argparse
import importlib
import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any


class Generator:
    def __init__(self, name: str) -> None:
        transformers = importlib.import_module("transformers")
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self._model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)

    def complete(self, request: dict[str, Any]) -> dict[str, Any]:
        prompt = "\n\n".join(message["content"] for message in request["messages"])
        tokens = self._tokenizer(prompt, return_tensors="pt")
        (written,) = self._model.generate(
            **tokens, max_new_tokens=request["max_tokens"], do_sample=False
        )
        text = self._tokenizer.decode(written, skip_special_tokens=True)
        read, wrote = tokens["input_ids"].numel(), len(written) - 1  # less the start token
        usage = {"prompt_tokens": read, "completion_tokens": wrote, "total_tokens": read + wrote}
        message = {"role": "assistant", "content": text}
        return {"choices": [{"index": 0, "message": message}], "usage": usage}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", metavar="MODEL", help="such as google/flan-t5-small")
    parser.add_argument("--port", type=int, default=8417)
    args = parser.parse_args()
    generators = {name: Generator(name) for name in args.models}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            try:
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                answer = json.dumps(generators[request["model"]].complete(request)).encode()
            except (KeyError, TypeError, ValueError) as error:
                return self.send_error(400, explain=repr(error))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(answer)

    with HTTPServer(("127.0.0.1", args.port), Handler) as server:
        print(f"Serving on http://127.0.0.1:{args.port}/v1", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
