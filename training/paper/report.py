"""The study as one HTML file, with a CSV file for each table and figure."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

from engine.audit.sheets import Sheet, write_csv
from engine.model.treebank import MAX_TOKENS
from engine.saving import replacing
from training.paper import figures, tables
from training.paper.documents import words_of
from training.paper.neural import Design
from training.paper.study import Outcome, Study

PATIENT_DATA = "This report quotes notes, and the models were trained on them: store and share all as patient data."
_TITLE = "Towards automated clinical coding: a reproduction"
_CREDIT = (
    "Scores are weighted averages on the test fold, with 95% bootstrap intervals. The published values are those of "
    "Catling, Spithourakis and Riedel (2018) on MIMIC-III, and compare only with a run on MIMIC-III."
)
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; margin: 1.5rem 0; font-size: 13px; font-variant-numeric: tabular-nums }
caption, figcaption { text-align: left; font-weight: 600; font-size: 15px }
th, td { text-align: left; vertical-align: top; padding: .25rem .6rem; border-bottom: 1px solid #ccc }
.scores td { white-space: nowrap } .scores td:nth-child(2n+3) { color: #666 }
figure { margin: 1.5rem 0 } img { max-width: 100% } .warning { border-left: 4px solid #b45309; padding-left: .8rem }
"""


def record_counts(study: Study) -> Sheet:
    """What each step of section 3.3 dropped and kept."""
    dataset, records = study.dataset, study.records
    folds = {"Training": dataset.training, "Validation": dataset.validation, "Test": study.test}
    cut = sum(len(words_of(example.text, MAX_TOKENS + 1)) > MAX_TOKENS for example in records.examples)
    rows = [
        *((f"Dropped {what}", count) for what, count in records.dropped.items()),
        *((f"{name} records", len(fold.examples)) for name, fold in folds.items()),
        (f"Histories cut at {MAX_TOKENS} tokens", cut),
        ("Tokens in the vocabulary", len(dataset.vocabulary.words)),
        ("Terminal labels used", len({example.code for example in records.examples})),
    ]
    return Sheet("records", ["step", "count"], rows)


def write_report(study: Study, outcomes: Mapping[Design, Outcome], counts: Sheet, warnings: Sequence[str]) -> Path:
    results = tables.tables(outcomes, study.test, study.options.seed)
    charts = figures.charts(outcomes, study.dataset.training, study.dataset.validation, study.test)
    most, least = tables.errors(outcomes[Design("gru-mean", "terminal")], study.test)
    for sheet in (counts, *(table.sheet() for table in results), *(chart.sheet for chart in charts), most, least):
        write_csv(sheet, study.folder / f"{sheet.name}.csv")
    page = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{_TITLE}</title><style>{_STYLE}</style>',
        f"<h1>{_TITLE}</h1>",
        *(f'<p class="warning">{escape(warning)}</p>' for warning in (*warnings, PATIENT_DATA)),
        *(f"<p>{escape(text)}</p>" for text in (_settings(study), *study.sources())),
        "<h2>Data</h2>",
        _table("Records", counts.header, counts.rows),
        *map(_figure, charts[:2]),
        f"<h2>Results</h2><p>{_CREDIT}</p>",
        *map(_scores, results),
        "<h2>Confidence and rare labels</h2>",
        *map(_figure, charts[2:]),
        _table("The terminal gru-mean model's most confident errors", most.header, most.rows),
        _table("Its least confident errors", least.header, least.rows),
    ]
    path = study.folder / "report.html"
    with replacing(path) as unfinished:
        unfinished.write_text("\n".join(page), encoding="utf-8", errors="replace")
    return path


def _settings(study: Study) -> str:
    grids = "the quick l2 grids" if study.is_quick else "the paper's l2 grids"
    limit = f"; at most {study.options.epochs} epochs" if study.options.epochs else ""
    return f"Seed {study.options.seed}; split by {'patient' if study.by_patient else 'admission'}; {grids}{limit}."


def _scores(table: tables.Table) -> str:
    header = ["", "F1", "published", "Precision", "published", "Recall", "published", "l2"]
    rows = [
        [
            line.name,
            *(cell for pair in zip(line.ours or [tables.NOT_RUN] * 3, line.published, strict=True) for cell in pair),
            line.l2,
        ]
        for line in table.lines
    ]
    return _table(f"Table {table.number}. {table.caption}", header, rows, "scores")


def _table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]], kind: str = "") -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = "\n".join([row("th", header), *(row("td", cells) for cells in rows)])
    return f'<table class="{kind}"><caption>{escape(caption)}</caption>\n{body}</table>'


def _figure(chart: figures.Chart) -> str:
    source, caption = f"data:image/svg+xml;base64,{b64encode(chart.svg).decode()}", escape(chart.caption)
    return f'<figure><figcaption>{caption}</figcaption><img alt="{caption}" src="{source}"></figure>'
