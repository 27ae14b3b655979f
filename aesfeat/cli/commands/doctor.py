"""Show the encoder's device and precision, check its results, and time it."""

from argparse import ArgumentParser, Namespace

import aesfeat
from aesfeat.support.messages import harmless
from aesfeat.support.workspace import PRECISIONS


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--device", default="auto", help="auto (default), cpu, cuda, cuda:N or mps")
    add("--precision", default="auto", help=", ".join(PRECISIONS))
    add("--encoder", metavar="NAME_OR_DIR", help="a Hugging Face encoder, or a folder with one")


def run(args: Namespace) -> None:
    from aesfeat.featurizers.encoder_vector import STOP_LAYER
    from aesfeat.text.encoder import DEFAULT_ENCODER, Encoder
    from aesfeat.text.encoder.checkup import check_up, describe_device

    workspace = aesfeat.Workspace(device=args.device, precision=args.precision)
    encoder = Encoder(args.encoder or DEFAULT_ENCODER, workspace.device, workspace.precision)
    print(f"Device     {describe_device(encoder.device)}")
    print(f"Precision  {encoder.arithmetic}", flush=True)
    found = check_up(encoder, STOP_LAYER)
    print(harmless(f"Encoder    {encoder.name}, up to layer {found.depth}"))
    if found.error is None:
        print("Results    not compared: float32 on the CPU is the reference")
    else:
        limit = f"the limit is {found.most_error:.0%}"
        print(f"Results    {found.error:.2%} from float32 on the CPU ({limit})")
    size = f"of {found.words_an_essay:.0f} words on average"
    print(f"Speed      {found.essays_a_second:,.1f} essays a second, {size}")
    found.require_agreement()
