from app.jobs import results
from app.jobs import service as jobs
from app.media import store
from app.operations import routes
from app.security import throttle
from app.web.feature import Feature

FEATURE = Feature(
    pages=[routes.router, routes.admin_router],
    probes=["/healthz", "/readyz", "/metrics"],
    chores=[
        jobs.recover,
        jobs.delete_finished,
        results.drop_old,
        throttle.forget_lapsed,
        lambda _: store.collect(),
    ],
)
