"""Files of byte strings, each behind its length as a little-endian uint32. loadtest/tools/records.h reads them too."""

import struct
from collections.abc import Iterable
from pathlib import Path


def pack_records(records: Iterable[bytes]) -> bytes:
    return b"".join(struct.pack("<I", len(record)) + record for record in records)


def read_records(path: Path) -> list[bytes]:
    content, records, start = path.read_bytes(), [], 0
    while start < len(content):
        end = start + 4 + struct.unpack_from("<I", content, start)[0]
        records.append(content[start + 4 : end])
        start = end
    return records
