from app.forensics import routes
from app.media.uploaded import MAX_UPLOAD_BYTES
from app.web.feature import Feature

FEATURE = Feature(
    pages=[routes.router],
    upload_limits={routes.HOME + path: MAX_UPLOAD_BYTES for path in ("/upload", "/sets/upload")},
)
