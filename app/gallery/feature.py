from app.gallery import routes
from app.web.feature import Feature

FEATURE = Feature(pages=[routes.router, routes.admin_router], apis=[routes.api_router])
