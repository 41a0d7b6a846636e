"""gecrank corpus"""

import argparse
import sys
from pathlib import Path

from gecrank.cli.overwriting import protect_inputs
from gecrank.corpora.catalogue import CATALOGUE, local_files, lookup
from gecrank.runtime.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    origin = parser.add_mutually_exclusive_group(required=True).add_argument
    origin("name", nargs="?", metavar="NAME", help=", ".join(CATALOGUE))
    origin("--m2", type=Path, metavar="FILE", help="your own M2 file")
    origin("--source", type=Path, metavar="SRC", help="your own sources, one a line")
    origin("--tsv", type=Path, metavar="FILE", help="your own SOURCE<TAB>TARGET lines")
    add = parser.add_argument
    add("--ref", type=Path, nargs="+", action="extend", default=[], help="corrections of --source")
    add("--data", type=Path, metavar="FOLDER", help="read NAME from here; download nothing")
    add("--limit", type=int, metavar="N", help="keep a random sample, in corpus order")
    add("--seed", type=int, default=0, help="of the sample (default: 0)")
    add("--out", type=Path, required=True, metavar="OUT.parquet")


def run(args: argparse.Namespace) -> None:
    from gecrank.corpora.parallel import read_parallel, read_tsv
    from gecrank.pipeline.corpus import m2_sentences, public_sentences, save_corpus

    if args.ref and not args.source:
        raise InputError("--ref goes with --source")
    if args.data and args.name is None:
        raise InputError("--data goes with a corpus NAME")
    if args.name is not None:
        protect_inputs(args, local_files(args.name, args.data))
        sentences = public_sentences(args.name, args.data)
    elif args.m2:
        sentences = m2_sentences(args.m2)
    else:
        sentences = read_tsv(args.tsv) if args.tsv else read_parallel(args.source, args.ref)
    origin = args.name or args.m2 or args.tsv or args.source
    save_corpus(sentences, origin, args.out, args.limit, args.seed)
    if args.name:
        corpus = lookup(args.name)
        print(f"{args.name}: {corpus.credit}. {corpus.licence}", file=sys.stderr)
