"""Times one peer in this process, as loadtest/tools/encode.c times tokserve, and prints the result as JSON."""

import argparse
import ctypes
import gc
import json
import time
from pathlib import Path
from typing import Any

import numpy as np

from loadtest.bench.peers import PEERS, Call
from loadtest.bench.texts import batches, byte_count, quarters
from loadtest.harness.records import pack_records, read_records

ROWS_PER_CALL = 32


def read_rows(path: Path) -> list[str]:
    rows = [record.decode() for record in read_records(path)]
    for row in rows:  # Python keeps this UTF-8 form, so that the peer is not charged for making it.
        ctypes.pythonapi.PyUnicode_AsUTF8(ctypes.py_object(row))
    return rows


def time_rows(call: Call, rows: list[str]) -> dict[str, Any]:
    warm, timed = quarters(rows)
    encode, timed_batches = call.encode, batches(timed, ROWS_PER_CALL)
    for batch in batches(warm, ROWS_PER_CALL):
        encode(batch)
    started = time.process_time()
    for batch in timed_batches:
        encode(batch)
    seconds = time.process_time() - started
    return {"mb_per_second": byte_count(timed) / 1e6 / seconds}


def check_rows(call: Call, rows: list[str], expected: list[bytes] | None) -> tuple[dict[str, Any], list[bytes]]:
    """A rough speed and each row's ids. Stops at the first batch that is not as `expected`."""
    found: list[bytes] = []
    for part in quarters(rows):
        seconds = 0.0
        for batch in batches(part, ROWS_PER_CALL):
            started = time.process_time()
            result = call.encode(batch)
            seconds += time.process_time() - started
            ids, counts = call.flatten(result)
            encoded = [row.tobytes() for row in np.split(ids.astype("<i4"), np.cumsum(counts)[:-1])]
            if expected is not None and encoded != expected[len(found) : len(found) + len(batch)]:
                return {"fault": "differs"}, found
            found += encoded
    return {"mb_per_second": byte_count(part) / 1e6 / seconds}, found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("model", type=Path)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--expect", type=Path, help="compare the ids with this file's")
    parser.add_argument("--ids", type=Path, help="write the ids to this file")
    arguments = parser.parse_args()

    try:
        call = PEERS[arguments.peer].open(arguments.model)
    except (ValueError, RuntimeError, OSError) as error:
        print(json.dumps({"fault": "refuses", "message": str(error)}))
        return
    rows = read_rows(arguments.rows)
    gc.disable()
    if arguments.expect or arguments.ids:
        result, ids = check_rows(call, rows, read_records(arguments.expect) if arguments.expect else None)
        if arguments.ids:
            arguments.ids.write_bytes(pack_records(ids))
    else:
        result = time_rows(call, rows)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
