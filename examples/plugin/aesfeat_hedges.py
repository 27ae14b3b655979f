import aesfeat


class Hedges(aesfeat.Featurizer):
    """How often the writer hedges."""

    name = "hedges"

    class Settings(aesfeat.Settings):
        words: tuple[str, ...] = ("maybe", "might", "perhaps", "probably")
        """The words to count."""

    def columns(self, batch, state):
        return list(self.settings.words)

    def measure(self, batch, state):
        return [
            [essay.words.count(word) / max(len(essay.words), 1) for word in self.settings.words]
            for essay in batch.analyses
        ]
