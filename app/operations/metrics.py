"""Prometheus metrics. Requests are counted by each process, and the rest is read when asked for."""

from collections.abc import Iterator

from prometheus_client import REGISTRY, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from app.ground.database import transaction
from app.jobs import overview
from app.jobs.service import live_workers

# Labelled by the route's pattern, never by its address, which may hold a token.
REQUESTS = Histogram(
    "deepangel_request_seconds",
    "Time until the reply began.",
    ("method", "route", "status"),
    buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10),
)


class _Site(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        with transaction() as db:
            lanes, workers, failed = overview.lanes(db), live_workers(db), overview.failed_today(db)
        for field, meaning in (
            ("queued", "Jobs that wait."),
            ("running", "Jobs that run."),
            ("longest_wait_seconds", "The age of the oldest job that waits."),
        ):
            gauge = GaugeMetricFamily(f"deepangel_jobs_{field}", meaning, labels=["lane"])
            for lane in lanes:
                gauge.add_metric([lane.name], getattr(lane, field))
            yield gauge
        yield GaugeMetricFamily("deepangel_jobs_failed", "Jobs that failed within a day.", failed)
        yield GaugeMetricFamily("deepangel_workers", "Workers with a heartbeat.", len(workers))


def exposition() -> bytes:
    site = CollectorRegistry()
    site.register(_Site())
    return generate_latest(REGISTRY) + generate_latest(site)
