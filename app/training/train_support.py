"""From a table of labelled messages to the support router and its report."""

from dataclasses import dataclass, replace

import numpy as np

from app.core.columns import Bools, Coded, Floats, coded
from app.core.metrics import mean_of
from app.core.provenance import Provenance
from app.core.router import Router
from app.errors import InvalidInput
from app.training.comparison import objection_to, verdict
from app.training.findings import Finding, Progress, counted
from app.training.holdout import deal_folds
from app.training.ledger import DROPPED, Ledger
from app.training.report.support import write_report
from app.training.roles import named_columns
from app.training.row_hashes import Hashes, KeptHashes, hash_rows, surely_unseen
from app.training.rows import Rows
from app.training.screening.identifiers import without_card_numbers
from app.training.support import train_router
from app.training.tables import ColumnKind, Table
from app.training.trained import Comparison, Trained
from app.training_options import TrainingOptions

_FOLDS = 8
_FEWEST_TO_HOLD_OUT = 40
_FEW_IN_A_QUEUE = 10
MOST_QUEUES = 1_000


@dataclass(frozen=True, eq=False)
class _Messages:
    texts: Coded
    queues: Coded
    weights: Floats
    rows_read: int
    findings: tuple[Finding, ...]


def train_support(
    table: Table, options: TrainingOptions, progress: Progress, active: Router | None
) -> Trained:
    target = table.require(options.target)
    text = table.require(options.text) if options.text else _wordiest(table, target, options)
    messages = _read(table, text, target, table.require(options.weight) if options.weight else None)
    texts, queues = _cells(messages.texts), _cells(messages.queues)
    hashes, kept = hash_rows({"text": messages.texts}), KeptHashes()
    kept.add(hashes)
    held = _held_out(hashes, messages.queues)

    provenance = Provenance(
        options.mode, target, len(texts), row_hashes=kept.hashes, hash_ceiling=kept.ceiling
    )
    routers = train_router(texts, queues, messages.weights, held, text, provenance, progress, options.l2)

    progress("Writing the report", 0.95)
    held_texts, truth, weights = (
        _cells(messages.texts[held]),
        _cells(messages.queues[held]),
        messages.weights[held],
    )
    routings = routers.trial.route_all(held_texts)
    report = write_report(routers.final, routings, truth, weights, messages.rows_read, messages.findings)
    router = replace(routers.final, provenance=replace(provenance, report=report.as_json()))
    if active is None:
        return Trained(router)
    fair = surely_unseen(hashes[held], active.provenance)
    if objection := objection_to(active.provenance, len(truth), int(fair.sum())):
        return Trained(router, objection)
    return Trained(
        router, _compare([routings.labels, active.route_all(held_texts).labels], truth, weights * fair)
    )


def _compare(answers: list[list[str]], truth: list[str], weights: Floats) -> Comparison:
    losses = [mean_of(np.not_equal(labels, truth).astype(float))(weights) for labels in answers]
    return verdict("share of wrong queues", *losses, rows=int((weights > 0).sum()))


def _wordiest(table: Table, target: str, options: TrainingOptions) -> str:
    taken = {target, options.weight and table.require(options.weight), *named_columns(table, options.ignore)}
    rows = table.sample(1_000)
    words = {
        name: sum(len((row[name] or "").split()) for row in rows) for name in table.names if name not in taken
    }
    if not words:
        raise InvalidInput(f"the table has no column of messages beside {target}")
    return max(words, key=words.__getitem__)


def _read(table: Table, text: str, target: str, weight: str | None) -> _Messages:
    if len({text, target, weight}) < 3:
        raise InvalidInput("the target, --text and --weight must be different columns")
    kinds: dict[str, ColumnKind] = {text: "text", target: "category"}
    if weight:
        kinds[weight] = "number"
    files: dict[str, int] = {}
    rows = Rows.join(
        [Rows.of(chunk, chunk.columns, 0, files) for chunk in table.chunks(kinds, [weight or ""])]
    )
    dropped, texts, queues = Ledger(list(files)), coded(rows.columns[text]), coded(rows.columns[target])
    weights, weightless = dropped.weights(rows, weight)
    blanks = {f"no message in {text}": texts.codes < 0, f"no queue in {target}": queues.codes < 0}
    usable = dropped.usable(rows, blanks | weightless)
    findings = [
        *table.notes,
        *dropped.findings("rows dropped", DROPPED),
        *_check_queues(queues[usable], target),
    ]
    safe = tuple(map(without_card_numbers, texts.labels))
    if safe != texts.labels:
        noticed = f"Some messages in {text} hold card numbers."
        findings.append(
            Finding("card numbers", noticed, "The numbers were removed, and are not stored.", (text,))
        )
    return _Messages(
        Coded(texts.codes[usable], safe), queues[usable], weights[usable], len(rows), tuple(findings)
    )


def _check_queues(queues: Coded, target: str) -> list[Finding]:
    sizes = np.bincount(queues.codes, minlength=len(queues.labels))
    count = np.count_nonzero(sizes)
    if count < 2:
        raise InvalidInput(
            f"{target} has {'only one class' if count else 'no labels'}; routing needs two queues"
        )
    if count > MOST_QUEUES:
        raise InvalidInput(
            f"{target} has {count:,} different values, and a router has at most {MOST_QUEUES:,} queues"
        )
    if any(without_card_numbers(label) != label for label in queues.labels):
        raise InvalidInput(f"{target} holds card numbers, which are never stored")
    small = [label for label, size in zip(queues.labels, sizes, strict=True) if 0 < size < _FEW_IN_A_QUEUE]
    if not small:
        return []
    noticed = (
        f"{counted(len(small), 'queue')} with fewer than {_FEW_IN_A_QUEUE} messages: {', '.join(small[:10])}."
    )
    return [
        Finding("too few examples", noticed, "Kept, but messages will seldom be routed there.", (target,))
    ]


def _held_out(hashes: Hashes, queues: Coded) -> Bools:
    held: Bools = (deal_folds(hashes, queues.codes, _FOLDS) == 0) & (len(hashes) >= _FEWEST_TO_HOLD_OUT)
    return held & np.isin(queues.codes, queues.codes[~held])


def _cells(column: Coded) -> list[str]:
    return [column.labels[code] for code in column.codes]
