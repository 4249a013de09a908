from contextlib import ExitStack, closing

import pytest

from engine.audit.audit import Audit, Scored
from engine.audit.finding import Finding
from engine.audit.importing import import_to_file, import_to_memory
from engine.codebook.tree import codebook
from engine.notes.episodes import Source


@pytest.fixture
def passphrase():
    return "it's a café passphrase"


@pytest.fixture
def source(tmp_path):
    """400 episodes. Every fourth is Bo's, and the others Ann's; every tenth has no note."""
    rows = [
        f"EP{n},MRN{n},{'428.0' if n % 3 else '486'},{'Ann' if n % 4 else 'Bo'},{'Chest' if n % 2 else 'Heart'},"
        f"2014-{n % 12 + 1:02}-15,{f'HPI: Secretive cough {n}' if n % 10 else ''}\n"
        for n in range(1, 401)
    ]
    (path := tmp_path / "export.csv").write_text("".join(["id,patient,code,coder,specialty,date,text\n", *rows]))
    return Source(path)


@pytest.fixture
def score():
    """Planted findings, so that no test here depends on a model: every fifth episode is flagged."""

    def planted(numbers, every=5):
        for n in numbers:
            is_flagged = n % every == 0
            suspicion, level = (0.5 + n / 1000, "chapter") if is_flagged else (n / 1000, "terminal")
            finding = Finding("Planted.", suspicion, 15 * is_flagged, (), level, codebook()["410.71"], 0.6, 0.1)
            yield Scored(n, finding, True)

    return planted


@pytest.fixture
def new_audit(source, score):
    with ExitStack() as stack:

        def scored(every=5):
            audit = stack.enter_context(closing(import_to_memory(source)))
            audit.save_findings(score(range(1, 401), every))
            return audit

        yield scored


@pytest.fixture
def audit(new_audit):
    return new_audit()


@pytest.fixture
def path(source, passphrase, tmp_path):
    import_to_file(source, path := tmp_path / "march.hopiaudit", passphrase)
    return path


@pytest.fixture
def opened(path, passphrase):
    with closing(Audit.open(path, passphrase)) as audit:
        yield audit
