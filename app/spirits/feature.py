from app.media.photos import MAX_BYTES
from app.spirits import routes
from app.web.feature import Feature

FEATURE = Feature(
    pages=[routes.router, routes.research_router], upload_limits={"/spirits": MAX_BYTES}
)
