"""Runs `marbles` with the words of each line of its input, in a fork that is ready at once, and prints its id."""

import gc
import importlib
import json
import mimetypes
import os
import sys
import tempfile

from tables import begin

from marbles_app.cli import main

for name in ("commands.play", "web.api"):
    importlib.import_module(f"marbles_app.{name}")
for name in ("filelock", "anyio._backends._asyncio", "uvicorn.protocols.http.auto", "uvicorn.lifespan.off"):
    importlib.import_module(name)
mimetypes.init()
with tempfile.TemporaryDirectory() as folder:  # so that the kernels are loaded
    table = begin(folder, "dog", ["random"] * 4)
    for _ in range(8):
        table.advance()
gc.freeze()
for line in sys.stdin:
    if not os.fork():
        print(os.getpid(), flush=True)
        os._exit(main(json.loads(line)))
    os.wait()
    print("ended", flush=True)
