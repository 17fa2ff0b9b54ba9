"""What a service is asked to make of each batch."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Job:
    model: str
    max_length: int
    offsets: bool
    type_ids: bool
    first_id: int
    last_id: int
    pad_id: int

    @property
    def folder(self) -> Path:
        return Path(self.model)

    @property
    def outputs(self) -> list[str]:
        optional = ["token_type_ids"] * self.type_ids + ["offset_mapping"] * self.offsets
        return ["input_ids", "attention_mask", "lengths", *optional]

    def argument(self) -> str:
        return json.dumps(asdict(self))


def parse_job(argument: str) -> Job:
    return Job(**json.loads(argument))
