"""Reduces a request to a small one that still fails."""

import time

SECONDS = 5


def shrink(request, fails):
    deadline = time.monotonic() + SECONDS
    while True:
        for candidate in smaller_requests(request):
            if time.monotonic() > deadline:
                return request
            if fails(candidate):
                request = candidate
                break
        else:
            return request


def smaller_requests(request):
    if "ids" in request:
        for ids in smaller_values(request["ids"]):
            yield request | {"ids": ids}
        return
    inputs, parameters = request["inputs"], request.get("parameters", {})
    is_split = parameters.get("is_split_into_words")
    columns = {name: rows for name, rows in inputs.items() if isinstance(rows, list)}
    for start, end in cuts(len(next(iter(columns.values())))):
        fewer = {name: rows[:start] + rows[end:] for name, rows in columns.items()}
        if all(fewer.values()):
            yield request | {"inputs": inputs | fewer}
    if "text_pair" in inputs and "text" in columns:
        yield request | {"inputs": {"text": inputs["text"]}}
    for name in request.get("outputs", [])[1:]:
        yield request | {"outputs": [other for other in request["outputs"] if other != name]}
    for name in parameters:
        if not (is_split and name == "is_split_into_words"):
            yield request | {"parameters": {key: value for key, value in parameters.items() if key != name}}
    for name, rows in inputs.items():
        for value in smaller_items(rows) if name in columns else smaller_values(rows):
            yield request | {"inputs": inputs | {name: value}}


def smaller_values(value):
    if isinstance(value, int):
        return
    for start, end in cuts(len(value)):
        yield value[:start] + value[end:]
    if isinstance(value, list):
        yield from smaller_items(value)


def smaller_items(items):
    for index, item in enumerate(items):
        for value in smaller_values(item):
            yield [*items[:index], value, *items[index + 1 :]]


def cuts(length):
    """Ranges to remove, from halves down to single items."""
    size = length
    while size:
        size = (size + 1) // 2 if size > 1 else 1
        yield from ((start, start + size) for start in range(0, length, size))
        if size == 1:
            return
