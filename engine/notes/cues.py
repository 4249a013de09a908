"""Words that change how the words after them are to be read."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATING = _words("no not denies denied deny denying without negative neg never nor neither nontender")
FAMILY = _words("family fhx fh familial grandmother grandfather aunt uncle cousin")
PAST = _words("history hx pmh pmhx h/o remote")

# Words that end a cue's reach before the sentence does.
TURNING = _words("""
    but however although though except who which now presents presented presenting p/w comes came admitted here
    referred reports complains c/o endorses until then developed returns brought transferred found showed
""")

# Words that carry nothing alone, and that a phrase may skip ("fracture of the femur").
FILLERS = _words("""
    a an the of and or to in on at for by with w as is are was were be been being has have had he she his her him it
    its they their them this that these those there s also very some any patient pt do does did i we from
""")

# Words that are never shown as evidence: they borrow their weight from their neighbours.
_ASIDES = _words("""
    mr mrs ms dr would will could should may can got gets about after before since when while because so than there
    where what over up out into just only still again ago last later old year years today been my our you
""")
UNTELLING = FILLERS | TURNING | _ASIDES
