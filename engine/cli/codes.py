"""`hopi codes`"""

import argparse
import json

from engine.cli.shell import positive, say
from engine.errors import InputError


def add_to(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("codes", help="look up codes by code or by words")
    parser.add_argument("query", nargs="*", metavar="QUERY")
    parser.add_argument("--all", action="store_true", help="list every node of the tree")
    parser.add_argument("--top", type=positive, default=25, metavar="K", help="how many matches (default 25)")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.set_defaults(job=look_up)


def look_up(options: argparse.Namespace) -> None:
    from engine.codebook.search import search
    from engine.codebook.tree import codebook

    if options.all == bool(options.query):
        raise InputError("Give either a code or words to look for, or --all.")
    book = codebook()
    nodes = book.nodes if options.all else search(" ".join(options.query), options.top)
    if not nodes:
        say("No code matches.")
    for node in nodes:
        if options.json:
            parent = book.nodes[node.parent].code if node.parent >= 0 else None
            print(json.dumps({"code": node.code, "title": node.title, "parent": parent, "billable": node.billable}))
        else:
            print(f"{node.code:<10}{node.title}{'' if node.billable else '  (not billable)'}")
