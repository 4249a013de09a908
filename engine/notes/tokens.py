"""Penn Treebank-style tokens, as the paper's models read a note."""

import re
from collections.abc import Iterator

Token = tuple[str, int, int]  # the token, and the characters that it stands on

_TOKEN = re.compile(
    r"""
    \[\*\*(?P<mark>[^\]]{0,200}?)\*\*\]             # MIMIC's stand-in for an identifier
    | (?:[a-z]\.){2,}(?![^\W_])                     # b.i.d.
    | (?:dr|mrs?|ms|vs|st|etc|approx)\.
    | can(?=not\b) | [a-z]{1,6}(?=n['’]t\b) | n['’]t\b
    | (?<=\w)['’](?:s|d|m|ll|re|ve)\b
    | [^\W_]+(?:(?:[-/&]|(?<=\d)[.,:](?=\d)|['’](?!(?:s|d|m|ll|re|ve)\b))[^\W_]+)*   # s/p, 6.6, x-ray, o'clock
    | (?<!\w)\.\d+ | \.{3,} | -{2,} | _+ | \S
    """,
    re.IGNORECASE | re.VERBOSE,
)


def tokens(text: str) -> Iterator[Token]:
    """A de-identification mark gives its first token: `[**Hospital1 18**]` is `Hospital1`."""
    for match in _TOKEN.finditer(text):
        if match["mark"] is None:
            yield match[0], *match.span()
        elif first := _TOKEN.search(match["mark"]):
            yield first[0], *match.span()
