from app.acts import share_routes, study_routes
from app.web.feature import Feature

FEATURE = Feature(pages=[study_routes.router, share_routes.router], apis=[share_routes.api_router])
