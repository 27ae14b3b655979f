"""Plays a later release, whose defaults, columns, calibration and flags differ."""

from aesfeat import Flag
from aesfeat.featurizers.builtin.ngrams import Ngrams
from aesfeat.featurizers.builtin.surface import Surface
from aesfeat.models.calibration import Calibrator
from aesfeat.models.flags import Screen
from aesfeat.scorers.svr import Svr


class NewSurface(Surface):
    version = 99

    def measure(self, batch, state):
        return [row[::-1] for row in super().measure(batch, state)]


class NewNgrams(Ngrams):
    version = 99

    class Settings(Ngrams.Settings):
        longest: int = 1


class NewSvr(Svr):
    version = 99

    class Settings(Svr.Settings):
        epsilon: float = 1.0


class NewCalibrator(Calibrator):
    version = 99

    def place(self, state, examples, raw, *rest):
        return super().place(state, examples, raw - 1, *rest)


class NewScreen(Screen):
    version = 99

    def flags(self, state, examples):
        return [(Flag("newer"),)] * len(examples)
