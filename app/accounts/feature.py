from app.accounts import admin_routes, routes, service
from app.web.feature import Feature

FEATURE = Feature(pages=[routes.router, admin_routes.router], chores=[service.forget_expired])
