"""Measure marbles-rl side by side with its peers, or with another checkout. docs/speed.md gives the method."""

import argparse
import json
import os
import sys
from dataclasses import replace
from pathlib import Path

# Before numpy and torch start their thread pools: whatever is not about threads runs on one.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

from benchmarks import checkouts, cold, learning, master, play, report
from benchmarks.timing import Findings, Sizes

from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.writing import write_atomically

_IN_ORDER = (play.peers, play.family, play.threads, cold.cold, learning.ppo, master.master, checkouts.against)
SECTIONS = {section.__name__: section for section in _IN_ORDER}
TINY = Sizes(repeats=1, seconds=0, games=256, warm_up=40, samples=500, peer_batch=64)


def _parser() -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:9}{section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"sections:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="default: all")
    parser.add_argument("--against", metavar="DIR", help="another checkout, for the sections against and cold")
    parser.add_argument("--repeats", metavar="N", help=f"default: {Sizes.repeats}")
    parser.add_argument("--tiny", action="store_true", help="only see that it runs: the figures mean nothing")
    parser.add_argument("--json", action="store_true", help="print JSON, with every repeat, instead of Markdown")
    parser.add_argument("--out", metavar="DIR", type=Path, help="also write benchmark.md and benchmark.json there")
    return parser


def main(argv: list[str] | None = None) -> None:
    parser = _parser()
    arguments = parser.parse_args(argv)
    sizes = TINY if arguments.tiny else Sizes()
    try:
        chosen = {typed.word(name, "section", [*SECTIONS, "all"]) for name in arguments.sections}
        sizes = replace(sizes, repeats=typed.whole(arguments.repeats or sizes.repeats, "--repeats", 1, 1000))
        if arguments.against or "against" in chosen:
            if not arguments.against or not Path(arguments.against, "envs", "marbles_envs").is_dir():
                raise InputError("--against must name a checkout of marbles-rl")
            sizes = replace(sizes, against=arguments.against)
        if arguments.out:
            arguments.out.mkdir(parents=True, exist_ok=True)
    except (InputError, OSError) as error:
        parser.error(str(error))
    found = Findings(notes=["Run with --tiny: these figures mean nothing."] * arguments.tiny)
    for name, section in SECTIONS.items():
        if not chosen or chosen & {name, "all"}:
            print(f"{name}: {section.__doc__}", file=sys.stderr)
            section(sizes, found)
    result = report.as_json(found, sizes)
    texts = {"json": json.dumps(result), "md": report.as_markdown(result)}
    print(texts["json" if arguments.json else "md"])
    for suffix, text in texts.items() if arguments.out else ():
        write_atomically(arguments.out / f"benchmark.{suffix}", text + "\n")


if __name__ == "__main__":
    main()
