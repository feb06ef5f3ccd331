from app.analytics import api, routes
from app.web.feature import Feature

FEATURE = Feature(pages=[routes.router], apis=[api.router])
