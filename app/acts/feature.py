from app.acts import (
    block_routes,
    design_routes,
    file_routes,
    new_study_routes,
    protocol_uploads,
    share_routes,
    study_routes,
)
from app.web.feature import Feature

_TAKING_FILES = (
    new_study_routes.router.prefix,
    f"{file_routes.router.prefix}/pictures",
    f"{file_routes.router.prefix}/file/upload",
)

FEATURE = Feature(
    pages=[
        new_study_routes.router,  # before the study whose address would be "new"
        design_routes.router,
        block_routes.router,
        file_routes.router,
        study_routes.router,
        share_routes.router,
    ],
    apis=[share_routes.api_router],
    upload_limits=dict.fromkeys(_TAKING_FILES, protocol_uploads.MAX_BYTES),
)
