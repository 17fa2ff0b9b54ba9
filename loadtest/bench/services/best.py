"""The best service that public parts make: a bare ASGI function under uvicorn, orjson, NumPy and a fast library."""

import gc
import sys
from collections.abc import Awaitable, Callable
from typing import Any

import orjson
import uvicorn

from loadtest.bench.peers import PEERS
from loadtest.bench.services.job import parse_job
from loadtest.bench.services.tensors import OWN_WAYS, padded_by_numpy

Message = dict[str, Any]

job, peer = parse_job(sys.argv[1]), PEERS[sys.argv[2]]
tensors = OWN_WAYS[peer.name](job) if peer.name in OWN_WAYS else padded_by_numpy(job, peer)


async def app(
    _: Message, receive: Callable[[], Awaitable[Message]], send: Callable[[Message], Awaitable[None]]
) -> None:
    body, more = b"", True
    while more:
        message = await receive()
        body += message["body"]
        more = message["more_body"]
    outputs = tensors(orjson.loads(body)["inputs"]) if body else {}
    reply = orjson.dumps({"outputs": outputs}, option=orjson.OPT_SERIALIZE_NUMPY)
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(reply))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": reply})


gc.freeze()
uvicorn.run(
    app,
    host="127.0.0.1",
    port=0,
    loop="uvloop",
    http="httptools",
    ws="none",
    lifespan="off",
    access_log=False,
    proxy_headers=False,
    server_header=False,
    date_header=False,
)
