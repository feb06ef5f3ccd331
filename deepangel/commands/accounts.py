"""Accounts from the command line."""

from typing import Annotated

import typer

from deepangel.terminal import DataDir, override_settings


def invite(
    email: str,
    admin: Annotated[
        bool, typer.Option("--admin", help="Make the account an admin, also if it exists.")
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Print a one-time link that creates an account, or resets its password."""
    override_settings(data_dir=data_dir)
    from app.accounts import service, staff
    from app.ground.database import transaction
    from app.ground.settings import settings
    from app.operations.recording import record_action
    from app.servers.embedded import services
    from app.tables.accounts import Role

    role: Role = "admin" if admin else "researcher"
    with services():
        with transaction() as db:
            token = staff.invite(db, email, role)
            user = service.user_with(db, staff.checked_email(email))
            done = staff.described(email, role, user)
            if user and admin and not user.is_admin:
                staff.change_role(db, user.id, "admin", None)
                done = f"Changed the role of {email} to admin. {done}"
        record_action("The command line", done)
    print(f"{done}.")
    print(f"Open this on your site, within a week: {settings().public_url or '/'}welcome/{token}")
