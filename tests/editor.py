"""A client that speaks to the language server in this process, and the sources that it opens."""

import asyncio
import json
from itertools import count

from cpprewrite.server.handlers import Server

KERNEL = """\
__global__ void zero(float* x, int channels, int plane) {
  const int n = blockIdx.x, c = blockIdx.y;
  for (int i = threadIdx.x; i < plane; i += blockDim.x)
    x[(n * channels + c) * plane + i] = 0;
}
"""
HOST = """\
#include <torch/extension.h>
#include "zero.cuh"
void clear(at::Tensor x) {
  TORCH_CHECK(x.dim() == 3 && x.is_contiguous() && x.size(1) <= 65535);
  int plane = x.size(2);
  zero<<<dim3(x.size(0), x.size(1)), 256>>>(x.data_ptr<float>(), x.size(1), plane);
}
"""
BOUNDED_HOST = HOST.replace("65535", "64 && x.size(0) <= 64 && x.size(2) <= 64")
OPERATOR = {"zero.cuh": KERNEL, "clear.cu": HOST}
CAPABILITIES = {
    "workspace": {"workspaceEdit": {"documentChanges": True, "resourceOperations": ["create"]}},
    "textDocument": {"codeAction": {"disabledSupport": True}},
}


class Editor:
    """Each call returns once the server has nothing left to do."""

    def __init__(self, root, capabilities=CAPABILITIES, **options):
        self.root = root
        self.received = []
        self.texts = {}
        self._numbers = count(1)
        self._loop = asyncio.new_event_loop()
        self.server = Server(options)
        self.server.protocol.set_writer(self, include_headers=False)
        self.request("initialize", rootUri=root.as_uri(), capabilities=capabilities)
        self.send(("initialized", {}))

    def write(self, data):
        self.received.append(json.loads(data))

    def quit(self):
        self._loop.close()

    def send(self, *messages):
        """All of them arrive before the server can answer any."""

        async def deliver():
            protocol = self.server.protocol
            for method, params, *number in messages:
                message = {"jsonrpc": "2.0", "method": method, "params": params}
                message |= {"id": number[0]} if number else {}
                protocol.handle_message(protocol.structure_message(message))
                await asyncio.sleep(0)
            while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
                await asyncio.wait(tasks)
            await asyncio.sleep(0)

        self._loop.run_until_complete(deliver())

    def answer(self, number):
        return next(m for m in self.received if m.get("id") == number and "method" not in m)

    def request(self, method, **params):
        self.send((method, params, number := next(self._numbers)))
        return self.answer(number)["result"]

    def uri(self, path):
        return (self.root / path).as_uri()

    def document(self, path, **more):
        return {"textDocument": {"uri": self.uri(path), **more}}

    def open(self, path, text=None):
        self.texts[path] = (self.root / path).read_bytes().decode() if text is None else text
        opened = self.document(path, languageId="cpp", version=0, text=self.texts[path])
        self.send(("textDocument/didOpen", opened))
        return self.diagnostics(path)

    def changing(self, path, text):
        self.texts[path] = text
        params = self.document(path, version=next(self._numbers))
        return "textDocument/didChange", params | {"contentChanges": [{"text": text}]}

    def change(self, path, text):
        self.send(self.changing(path, text))
        return self.diagnostics(path)

    def notify(self, event, path):
        self.send((f"textDocument/{event}", self.document(path)))

    def published(self, path):
        sent = (m["params"] for m in self.received if m.get("method", "").endswith("Diagnostics"))
        return [params["diagnostics"] for params in sent if params["uri"] == self.uri(path)]

    def diagnostics(self, path):
        return (self.published(path) or [[]])[-1]

    def messages(self):
        shown = (m for m in self.received if m.get("method") == "window/showMessage")
        return [message["params"]["message"] for message in shown]

    def position(self, path, fragment):
        before = self.texts[path][: self.texts[path].index(fragment)]
        units = len(before.rpartition("\n")[2].encode("utf-16-le")) // 2
        return {"line": before.count("\n"), "character": units}

    def hover(self, path, fragment):
        position = self.position(path, fragment)
        found = self.request("textDocument/hover", **self.document(path), position=position)
        return found and found["contents"]["value"]

    def lenses(self, path):
        found = self.request("textDocument/codeLens", **self.document(path))
        return {lens["range"]["start"]["line"]: lens["command"]["title"] for lens in found}

    def actions(self, path, fragment):
        """By the first word of the title."""
        place = dict.fromkeys(["start", "end"], self.position(path, fragment))
        params = self.document(path) | {"range": place, "context": {"diagnostics": []}}
        found = self.request("textDocument/codeAction", **params)
        return {action["title"].split()[0].rstrip(":"): action for action in found}

    def edited(self, action, encoding="utf-8-sig"):
        """Each text that the action changes, as an editor would leave it."""
        texts = {}
        for step in action["edit"]["documentChanges"]:
            path = step.get("textDocument", step)["uri"].removeprefix(self.root.as_uri() + "/")
            if step.get("kind") == "create":
                texts[path] = ""
                continue
            text = (self.texts | texts).get(path)
            text = (self.root / path).read_bytes().decode(encoding) if text is None else text
            for edit in reversed(step["edits"]):
                start, end = (index_of(text, edit["range"][edge]) for edge in ("start", "end"))
                text = text[:start] + edit["newText"] + text[end:]
            texts[path] = text
        return texts


def index_of(text, position):
    *above, line = text.split("\n")[: position["line"] + 1]
    before = line.encode("utf-16-le")[: 2 * position["character"]].decode("utf-16-le")
    return sum(len(each) + 1 for each in above) + len(before)


def marked(text, place):
    return text[index_of(text, place["start"]) : index_of(text, place["end"])]


def places(diagnostics):
    return [(each.get("code"), each["range"]["start"]["line"] + 1) for each in diagnostics]
