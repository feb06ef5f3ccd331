"""Waking idle workers. A delivery says only "this lane has a job", and workers look in the
database now and then anyway, so a lost or doubled one does no harm."""

import logging
import time
from functools import cache

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry
from rq import Queue
from rq.exceptions import DequeueTimeout
from rq.serializers import JSONSerializer

from app.ground.settings import settings

log = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 1
# Only an idle worker takes deliveries, so behind busy ones they would pile up.
MOST_WAITING = 100


def redis(timeout: float = 1) -> Redis:
    url = settings().redis_url
    assert url is not None, "start the embedded services, or set DEEPANGEL_REDIS_URL"
    return Redis.from_url(
        url, socket_timeout=timeout, socket_connect_timeout=1, retry=Retry(NoBackoff(), 1)
    )


@cache
def _queue(lane: str, timeout: float = 1) -> Queue:
    return Queue(lane, connection=redis(timeout), serializer=JSONSerializer)


def deliver(lane: str) -> None:
    try:
        if len(_queue(lane)) < MOST_WAITING:
            _queue(lane).enqueue_call("wake")
    except RedisError as error:
        log.warning("Redis is unreachable, so a job may start a moment late: %s", error)


def wait(lane: str) -> None:
    """Until a delivery comes, or it is time to look anyway."""
    queue = _queue(lane, LOOK_EVERY_SECONDS + 0.5)
    try:
        taken = Queue.dequeue_any(
            [queue], LOOK_EVERY_SECONDS, queue.connection, serializer=JSONSerializer
        )
        if taken:
            queue.intermediate_queue.remove(taken[0].id)
            taken[0].delete()
    except DequeueTimeout:
        pass
    except RedisError:
        time.sleep(LOOK_EVERY_SECONDS / 2)
