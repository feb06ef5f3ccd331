from app.analytics import api, people_routes, routes
from app.web.feature import Feature

FEATURE = Feature(
    pages=[routes.router, people_routes.router], apis=[api.router, people_routes.api_router]
)
