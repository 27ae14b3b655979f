"""A job's many stages as one bar, which never goes back, in a teacher's words."""

import time
from dataclasses import dataclass

from aesfeat.server.desk.documents import Job
from aesfeat.server.desk.store import Folder

SECONDS_BETWEEN_REPORTS = 0.5
STAGES = {
    "Training": ("Learning from your ratings", 0.8),
    "Scoring": ("Scoring the class", 0.85),
    "Writing": ("Writing feedback", 1.0),
}
"""By the first word of the library's name for a stage: its words here, and where it ends."""
READING = "Reading the essays", 0.65
DOWNLOADING = "Downloading the language models, which happens only once"


@dataclass
class Bar:
    folder: Folder
    job: Job
    is_downloading: bool = False
    """Whether a download was the last thing to begin."""
    _start: float = 0
    _reported: float = 0

    def hear(self, notice: str) -> None:
        if notice.startswith("Downloading"):
            self.is_downloading, self.job.stage = True, DOWNLOADING
            self.folder.put(self.job)

    def advance(self, stage: str, done: int, total: int) -> None:
        words, end = STAGES.get(stage.partition(" ")[0], READING)
        if not done:
            self._start = self.job.share
        share = self._start + max(end - self._start, 0) * done / max(total, 1)
        self.is_downloading, self.job.stage, self.job.share = False, words, share
        if not done or time.monotonic() - self._reported > SECONDS_BETWEEN_REPORTS:
            self._reported = time.monotonic()
            self.folder.put(self.job)
