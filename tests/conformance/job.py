"""What a suite is given to work with."""

import random
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from .session import Session, Tally, write_config


@dataclass
class Settings:
    binary: Path
    data: Path
    venvs: Path
    scratch: Path
    seed: int
    sample: bool
    cpus: list

    def size(self, full, sample):
        return sample if self.sample else full


class Job:
    """One model in one suite. Its files stay in `folder` for replay, and its randomness depends on no other job."""

    def __init__(self, settings, suite, name):
        self.settings = settings
        self.random = random.Random(f"{settings.seed} {suite} {name}")
        self.tally = Tally()
        self.folder = settings.scratch / suite / re.sub(r"[^\w.-]+", "-", name)
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)

    def serve(self, source, options=None, **settings):
        return Session(self, write_config(self.folder, source, options, **settings))
