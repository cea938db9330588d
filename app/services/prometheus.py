"""The figures that Prometheus scrapes. Labels come from route patterns and models, never from a request."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate

from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from app.errors import Unavailable
from app.services.deployed import ACTIVE
from app.services.live_accuracy import LiveAccuracy, live_accuracy
from app.services.runtime import Runtime
from app.services.traffic import BOUNDS, Totals
from app.services.watch_drift import drift_report

_ACCURACY_SECONDS = 600


def exposition(runtime: Runtime) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Figures(runtime))
    return generate_latest(registry)


class _Figures(Collector):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def collect(self) -> Iterator[Metric]:
        yield from _traffic(self._runtime.traffic.totals())
        stamps = [self._runtime.current(followed).stamp for followed in ACTIVE.values()]
        yield _gauge(
            "model_version", "The active version.", ["model"], [([s["name"]], s["version"]) for s in stamps]
        )
        yield _gauge(
            "model_demo",
            "1 while a demo model is active.",
            ["model"],
            [([s["name"]], s["demo"]) for s in stamps],
        )
        # Request counts matter most just when the database is down.
        from_record: list[Metric] = []
        with suppress(Unavailable):
            from_record = [*_drift(self._runtime), *_accuracy(self._runtime)]
        yield from from_record
        yield _gauge("database_up", "1 if the database could be read.", [], [([], bool(from_record))])


def _gauge(
    name: str, text: str, labels: list[str], samples: Iterable[tuple[list[str], float | None]]
) -> Metric:
    gauge = GaugeMetricFamily(f"plainscore_{name}", text, labels=labels)
    for values, value in samples:
        if value is not None:
            gauge.add_metric(values, value)
    return gauge


def _traffic(totals: Totals) -> Iterable[Metric]:
    requests = CounterMetricFamily("plainscore_requests", "Requests answered.", labels=["route", "status"])
    seconds = HistogramMetricFamily(
        "plainscore_request_seconds", "Time to answer.", labels=["route", "status"]
    )
    for (route, status), (*buckets, spent) in sorted(totals.timings.items()):
        requests.add_metric([route, str(status)], sum(buckets))
        within = zip([*map(str, BOUNDS), "+Inf"], accumulate(buckets), strict=True)
        seconds.add_metric([route, str(status)], list(within), spent)
    answers = CounterMetricFamily(
        "plainscore_answers", "Answers put on record.", labels=["model", "decision"]
    )
    for (kind, decision), count in sorted(totals.answers.items()):
        answers.add_metric([kind, decision], count)
    return requests, seconds, answers


def _drift(runtime: Runtime) -> Iterator[Metric]:
    reports = {kind: drift_report(runtime, kind) for kind in ("fraud", "delivery")}
    features = [
        ([kind, drift.feature], drift) for kind, report in reports.items() for drift in report.features
    ]
    for field, text in {
        "alarm": "1 while the feature has drifted from training.",
        "score_shift": "How far the feature has moved the model's mean sum.",
        "missing_share": "Of the latest requests, those that lack the feature or were refused for it.",
        "out_of_range_share": "Of the latest values, those outside the range seen in training.",
        "unseen_share": "Of the latest values, the levels not seen in training.",
    }.items():
        samples = [(labels, getattr(drift, field)) for labels, drift in features]
        yield _gauge(f"feature_{field}", text, ["model", "feature"], samples)
    scores = [([kind], report.score.alarm) for kind, report in reports.items() if report.score]
    yield _gauge("score_alarm", "1 while the score has drifted from training.", ["model"], scores)


def _accuracy(runtime: Runtime) -> Iterator[Metric]:
    accuracy = _recent_accuracy(runtime, int(time.monotonic() // _ACCURACY_SECONDS))
    for field, text in {
        "auc": "AUC on orders whose outcomes are mature.",
        "frauds": "The frauds among those orders.",
        "predicted_rate": "Their mean probability of fraud.",
        "observed_rate": "Their real share of fraud.",
    }.items():
        yield _gauge(f"live_{field}", text, [], [([], getattr(accuracy, field))])


@lru_cache(maxsize=1)
def _recent_accuracy(runtime: Runtime, period: int) -> LiveAccuracy:
    return live_accuracy(runtime)
