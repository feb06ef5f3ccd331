"""Accounts from the command line."""

from typing import Annotated

import typer

from deepangel.terminal import DataDir, override_settings


def invite(
    email: str,
    admin: Annotated[bool, typer.Option("--admin", help="Make the account an admin.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Print a one-time link that creates an account, or resets its password."""
    override_settings(data_dir=data_dir)
    from app.accounts import service
    from app.ground.database import transaction
    from app.ground.settings import settings
    from app.operations.recording import record_action
    from app.servers.embedded import services

    with services():
        with transaction() as db:
            token = service.invite(db, email, "admin" if admin else None)
        record_action("The command line", f"Invited {email}{' as admin' * admin}")
    print(f"Open this on your site, within a week: {settings().public_url or '/'}welcome/{token}")
