from app.experiment import enrolment, routes
from app.web.feature import Feature

FEATURE = Feature(pages=[routes.router], chores=[enrolment.delete_old_previews])
