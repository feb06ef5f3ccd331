from app.erase import api, routes, service
from app.media.photos import MAX_BYTES
from app.web.feature import Feature

FEATURE = Feature(
    pages=[routes.router],
    apis=[api.router],
    upload_limits=dict.fromkeys(("/erase", "/api/v1/photos", "/api/v1/spirits"), MAX_BYTES),
    chores=[service.delete_expired],
)
