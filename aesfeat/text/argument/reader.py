"""A fitted reader: its file, its encoder, and what it makes of an essay's phrases."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError

from aesfeat.support.messages import AesfeatError, check_format, command
from aesfeat.support.state import State, from_bytes
from aesfeat.text.argument.elements import LEVELS, TYPES, Reading
from aesfeat.text.argument.genre import argues
from aesfeat.text.argument.phrases import Phrases
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.files import encoder_folder, fingerprint_of

FORMAT = 1
SHIPPED = Path(__file__).with_name("reader.safetensors")
VARIABLE = "AESFEAT_READER"


def chosen_reader() -> Path | None:
    """The file that the environment names, or else the shipped one. None if it says `off`."""
    named = os.environ.get(VARIABLE, "").strip()
    return None if named.lower() == "off" else Path(named or SHIPPED).expanduser().absolute()


def stored_reader(path: Path) -> State:
    try:
        state = from_bytes(path.read_bytes())
        check_format(path, state["reader_format"], FORMAT)
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is another kind of file"
        raise AesfeatError(
            f"{path} cannot be used as an argument reader: {cause}.",
            f"Name a file from {command('reader')}, or set {VARIABLE}=off.",
        ) from error
    return state


def weights_of(encoder: Encoder) -> str:
    return fingerprint_of(encoder_folder(encoder.name), with_config=False)


class Reader:
    def __init__(self, state: State) -> None:
        import torch

        from aesfeat.text.argument.network import Network

        self.state, self.networks = state, []
        for weights in state["networks"]:
            with torch.random.fork_rng([]):
                network = Network(state["mean"].size).eval()
            network.load_state_dict({name: torch.tensor(own) for name, own in weights.items()})
            self.networks.append(network)

    def encoder(self, offered: Encoder) -> Encoder:
        """The one that it was fitted on, on the offered one's device, and from its files if so."""
        for encoder in (offered, replace(offered, name=self.state["encoder"])):
            if weights_of(encoder) == self.state["encoder_weights"]:
                return encoder
        raise AesfeatError(
            f"The encoder {encoder.name} has changed since the argument reader was fitted on it.",
            f"Restore it, or fit the reader again with {command('reader')}.",
        )

    def read(self, phrases: Phrases) -> Reading:
        import torch

        from aesfeat.text.argument.network import inputs

        if not len(phrases):
            none = np.zeros((0, len(TYPES) + 1)), np.zeros(0), np.zeros((0, len(LEVELS)))
            return Reading(phrases.spans, phrases.words, *none, 0)
        given = [part[None] for part in inputs(phrases, self.state["mean"], self.state["spread"])]
        with torch.inference_mode():
            said = [network(*given, torch.tensor([len(phrases)])) for network in self.networks]
            types, opens, levels = (torch.cat(parts) for parts in zip(*said, strict=True))
            chances = types.softmax(-1), opens.sigmoid(), levels.softmax(-1)
        kinds, starts, grades = (part.mean(0).numpy() for part in chances)
        chance = argues(phrases, self.state["genre"])
        return Reading(phrases.spans, phrases.words, kinds, starts, grades, chance)
