"""Words that change how the words after them are to be read."""

NEGATING = frozenset("no not denies denied deny denying without negative neg never nor neither nontender".split())
FAMILY = frozenset("family fhx fh familial grandmother grandfather aunt uncle cousin".split())
PAST = frozenset("history hx pmh pmhx h/o remote".split())

# Words that end a cue's reach before the sentence does.
TURNING = frozenset(
    "but however although though except who which now presents presented presenting p/w comes came admitted here "
    "referred reports complains c/o endorses until then developed returns brought transferred found showed".split()
)

# Words that carry nothing alone, and that a phrase may skip ("fracture of the femur").
FILLERS = frozenset(
    "a an the of and or to in on at for by with w as is are was were be been being has have had he she his her him it "
    "its they their them this that these those there s also very some any patient pt do does did i we from".split()
)
