from app.rehearsal import cast, routes
from app.web.feature import Feature

FEATURE = Feature(pages=[routes.router], chores=[cast.delete_abandoned])
