"""What a report says, apart from how a PDF or a workbook shows it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine.audit.audit import Audit, Entry
from engine.audit.finding import SENSITIVITIES
from engine.audit.sampling import Estimate, design_of
from engine.audit.sheets import Cell
from engine.audit.summary import NOT_GIVEN, Bar, Summary, Tally, chapter_name, grouped
from engine.audit.verdict import KINDS

TITLE = "Clinical coding audit"
COMMENT = "Comment"
TARGETS = (0.90, 0.95)

_LIMITS = (
    "The principal diagnosis is settled after study, and the history of present illness is written before. The model "
    "reads only that history, so a flag is a reason to pull the record and not an error, and an episode without a flag "
    "has not been shown to be right.",
    "The bundled model learnt from model-written text and no patient data. It is weakest on the fourth and fifth "
    "digits and on rare diseases. A model that learnt from a site's episodes has learnt its habitual mistakes too.",
    "The rules follow the Medicare Code Editor, version 32. The error keys claim conformance to no national method.",
)


@dataclass(frozen=True, slots=True)
class Chapter:
    title: str
    paragraphs: Sequence[str] = ()
    header: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()
    bars: Sequence[Bar] = ()
    estimate: Estimate | None = None


def report_chapters(audit: Audit, is_identified: bool) -> list[Chapter]:
    summary = Summary(audit)
    facets: dict[str, Callable[[Entry], str]] = {
        "chapter": lambda entry: chapter_name(entry.episode.code.node.code if entry.episode.code.node else ""),
        "specialty": lambda entry: entry.episode.specialty,
        "coder": lambda entry: entry.episode.coder,
    }
    chapters = [
        _accuracy(summary),
        _scope(audit, summary, is_identified),
        _counts(audit, summary),
        _by_key(audit, summary),
        *(_by_facet(summary, name, key) for name, key in facets.items()),
        _reviews(summary),
        _chart("Flags by chapter", ("Recorded chapter", "Flags", "Episodes"), summary.flags_by("chapter")),
        _chart("Commonest flags", ("Recorded code to suggested code", "Flags"), summary.commonest_pairs()),
        Chapter("The model's limits", _LIMITS),
        _worksheet(summary, is_identified),
    ]
    return [chapter for chapter in chapters if chapter.paragraphs or chapter.rows or chapter.bars]


def accuracy_in_words(summary: Summary) -> list[str]:
    tally, estimate = summary.sample_reviews, summary.accuracy()
    if estimate is None:
        missing = "The random sample has no verdicts yet" if summary.sampled else "No random sample was drawn"
        return [f"{missing}, so there is no accuracy. Flags cannot give one: they are chosen for being suspect."]
    sentences = [
        f"Principal codes were right in {estimate.share:.1%} of episodes (95% interval {estimate.low:.1%} to "
        f"{estimate.high:.1%}), from {tally.right:,} right of {tally.judged:,} judged in the random sample"
        + (", weighted by each coder's episodes." if summary.is_weighted else ".")
    ]
    for target in TARGETS:
        outcome = (
            "met" if estimate.low >= target else "missed" if estimate.high < target else "neither shown met nor missed"
        )
        sentences.append(f"The {target:.0%} target is {outcome}.")
    if waiting := len(summary.sampled) - tally.kinds.total():
        sentences.append(f"The figure is provisional: {waiting:,} of the {len(summary.sampled):,} await a verdict.")
    if summary.unrepresented_coders:
        sentences.append(f"Coders left out for want of a judged episode: {summary.unrepresented_coders}.")
    return [" ".join(sentences)]


def _chart(title: str, header: Sequence[str], bars: Sequence[Bar]) -> Chapter:
    return Chapter(title, header=header, bars=[bar for bar in bars if bar.count])


def _accuracy(summary: Summary) -> Chapter:
    paragraphs, kinds = accuracy_in_words(summary), summary.sample_reviews.kinds
    if kinds:
        seen = sum(entry.was_seen for entry in summary.sampled)
        paragraphs.append(
            f"Acceptable alternatives ({kinds['acceptable']}) count as right. Open queries ({kinds['query']}) and "
            f"records unsafe to audit ({kinds['unsafe']}) are left out. The sample was reviewed with the model hidden"
            + (f", but for {seen:,} whose flag had been seen; the worksheet marks them." if seen else ".")
        )
    return Chapter("Accuracy", paragraphs, estimate=summary.accuracy())


def _scope(audit: Audit, summary: Summary, is_identified: bool) -> Chapter:
    store, design = audit.store, design_of(audit)
    facts, model = store.setting("import"), store.setting("model")
    first, last = store.query("SELECT min(date), max(date) FROM episodes WHERE date != ''")[0]
    auditors = [row[0] for row in store.query("SELECT DISTINCT who FROM trail WHERE action = 'verdict' ORDER BY 1")]
    dated = f", dated {first} to {last}" if first else ""
    reviewed = f" and reviewed by {', '.join(auditors)}" if auditors else ""
    paragraphs = [
        f"The principal ICD-9-CM codes of {facts['episodes']:,} episodes{dated}, imported on {facts['date']}"
        f"{reviewed}. The inpatient rule applies: a diagnosis still probable at discharge is coded as established.",
    ]
    if design:
        each = f", up to {design.size:,} for each coder" if design.is_per_coder else ""
        paragraphs.append(
            f"The sample is {len(summary.sampled):,} episodes{each}, drawn at random with seed {design.seed} from all "
            "those imported, with or without a note. Intervals are Wilson's."
        )
    if model:
        paragraphs.append(
            f"Flags come from coding rules and from {model['name']}, trained on {model['trained_on']}. "
            f"Setting: {SENSITIVITIES[audit.sensitivity].lower()}."
        )
    hashes = [
        (each["name"] if is_identified else f"input {at}", each["sha256"]) for at, each in enumerate(facts["inputs"], 1)
    ]
    hashes += [("the model", model["sha256"])] if model else []
    paragraphs += [*facts["notices"], *(f"SHA-256 of {name}: {digest}" for name, digest in hashes)]
    return Chapter("Scope and method", paragraphs)


def _counts(audit: Audit, summary: Summary) -> Chapter:
    facts, statuses = audit.store.setting("import"), summary.statuses
    reviewed = summary.sample_reviews.kinds.total()
    rows = [
        ("Input rows and documents", facts["rows"]),
        ("    rejected, each listed with its reason", facts["rejected"]),
        ("    imported", facts["rows"] - facts["rejected"]),
        ("Episodes", len(audit)),
        ("    flagged", statuses["flagged"]),
        ("    not flagged", statuses["not_flagged"]),
        ("    not scored", statuses["not_scored"]),
        ("    waiting to be scored", statuses["waiting"]),
        ("    sampled, with the finding hidden until the verdict", statuses["blind"]),
        ("Episodes added by hand, of those above", len(audit) - facts["episodes"]),
        ("Sampled", len(summary.sampled)),
        ("Reviewed", reviewed + len(summary.others)),
        ("    in the sample", reviewed),
        ("    for a flag", summary.flag_reviews.kinds.total()),
        ("    for another reason", summary.other_reviews.kinds.total()),
    ]
    return Chapter("Counts", header=("What", "Number"), rows=rows)


def _by_key(audit: Audit, summary: Summary) -> Chapter:
    sampled, others = (
        Counter(entry.verdict.error_key for entry in entries if entry.verdict and entry.verdict.kind == "incorrect")
        for entries in (summary.sampled, summary.others)
    )
    meanings = audit.error_keys
    rows = [(key or NOT_GIVEN, meanings.get(key, ""), sampled[key], others[key]) for key in sorted(sampled + others)]
    return Chapter("Errors by key", header=("Key", "Meaning", "In the sample", "Outside it"), rows=rows)


def _by_facet(summary: Summary, name: str, key: Callable[[Entry], str]) -> Chapter:
    sampled, others = grouped(summary.sampled, key), grouped(summary.others, key)
    rows = []
    for group in sorted(sampled | others):
        inside, outside = Tally.of(sampled.get(group, [])), Tally.of(others.get(group, []))
        if inside.judged or outside.incorrect:
            accuracy = summary.accuracy(sampled.get(group, []))
            rows.append((group, inside.judged, inside.incorrect, str(accuracy or ""), outside.incorrect))
    header = (name.capitalize(), "Sample judged", "Sample errors", "Accuracy (95% interval)", "Other errors")
    return Chapter(f"Errors by {name}", header=header, rows=[] if [row[0] for row in rows] == [NOT_GIVEN] else rows)


def _reviews(summary: Summary) -> Chapter:
    flags = summary.flag_reviews
    if not summary.others and not summary.sample_reviews.kinds:
        return Chapter("Reviews")
    confirmed = f"{flags.incorrect:,} of {flags.judged:,} judged flags outside the sample were confirmed. "
    tallies = (summary.sample_reviews, flags, summary.other_reviews)
    return Chapter(
        "Flagged reviews",
        [(confirmed if flags.judged else "") + "Episodes chosen for being suspect are no part of the accuracy."],
        ("Verdict", "Sample", "Flagged", "Other"),
        [(name, *(tally.kinds[kind] for tally in tallies)) for kind, name in KINDS.items()],
    )


def _chosen_by(entry: Entry) -> str:
    if entry.is_sampled:
        return "Sample, seen" if entry.was_seen else "Sample"
    return "Flag" if entry.was_flagged else "Other"


def _worksheet(summary: Summary, is_identified: bool) -> Chapter:
    rows = []
    for entry in (*summary.sampled, *summary.others):
        episode, finding, verdict = entry.episode, entry.finding, entry.verdict
        rows.append(
            (
                episode.id if is_identified else episode.number,
                _chosen_by(entry),
                episode.coder,
                episode.code.node.code if episode.code.node else "no valid code",
                finding.suggested.code if finding and finding.suggested else "",
                KINDS[verdict.kind] if verdict else "Not reviewed",
                *((verdict.code, verdict.error_key) if verdict else ("", "")),
                *((episode.patient_id, verdict.comment if verdict else "") if is_identified else ()),
            )
        )
    header = ("Episode", "Chosen by", "Coder", "Recorded", "Suggested", "Verdict", "Right code", "Key")
    return Chapter("Worksheet", header=header + ("Patient", COMMENT) * is_identified, rows=rows)
