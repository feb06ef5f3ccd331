from app.experiment import game_routes, places, routes, withdrawal
from app.web.feature import Feature

FEATURE = Feature(
    pages=[game_routes.router, routes.router],
    chores=[withdrawal.delete_old_previews, places.release_dropouts],
)
