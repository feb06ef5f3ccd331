from app.acts import design_routes, share_routes, study_routes
from app.web.feature import Feature

FEATURE = Feature(
    pages=[design_routes.router, study_routes.router, share_routes.router],
    apis=[share_routes.api_router],
)
