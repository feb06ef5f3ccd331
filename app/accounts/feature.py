from app.accounts import routes, service
from app.web.feature import Feature

FEATURE = Feature(pages=[routes.router, routes.admin_router], chores=[service.forget_expired])
