from app.media.uploaded import MAX_UPLOAD_BYTES
from app.stimuli import routes
from app.web.feature import Feature

FEATURE = Feature(
    pages=[routes.router], upload_limits={f"{routes.router.prefix}/upload": MAX_UPLOAD_BYTES}
)
