"""What both commands share: the device, its precision, and errors as one line."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from influx_addon.errors import InfluxError
from influx_addon.progress import Progress, TerminalProgress


@dataclass(frozen=True)
class Machine:
    device: str
    precision: str

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device, torch.bfloat16, enabled=self.precision == "bf16")

    def infer(self, network: nn.Module, inputs: Tensor) -> Tensor:
        """The network's output on the CPU, with no dropout and no gradient."""
        with torch.no_grad(), self.autocast():
            return network.eval()(inputs.to(self.device)).cpu()


def add_machine(parser: ArgumentParser) -> None:
    parser.add_argument("--device", choices=("cpu", "cuda"), help="default: cuda, if there is one")
    parser.add_argument(
        "--precision", choices=("fp32", "bf16"), help="bf16 is mixed (default: bf16 on cuda, else fp32)"
    )


def machine_of(arguments: Namespace) -> Machine:
    device = arguments.device or ("cuda" if torch.cuda.is_available() else "cpu")
    if device == "cuda" and not torch.cuda.is_available():
        raise InfluxError("PyTorch finds no CUDA device. Give --device cpu.")
    return Machine(device, arguments.precision or ("bf16" if device == "cuda" else "fp32"))


def at_least(least: int) -> Callable[[str], int]:
    def whole(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return whole


def size_px(text: str) -> tuple[int, int]:
    width, _, height = text.lower().replace("×", "x").partition("x")
    return at_least(1)(width.strip()), at_least(1)(height.strip())


def run(work: Callable[[Namespace, Progress], None], arguments: Namespace) -> None:
    progress = TerminalProgress(sys.stderr)
    try:
        work(arguments, progress)
    except (InfluxError, OSError) as error:
        sys.exit(" ".join(str(error).splitlines()))
    except KeyboardInterrupt:
        sys.exit("stopped. Run the same command again to resume.")
    finally:
        progress.end_line()
