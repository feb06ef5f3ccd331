"""What all tables share."""

from datetime import datetime
from typing import Annotated, Any, ClassVar
from uuid import UUID, uuid4

from pydantic import BaseModel
from sqlalchemy import (
    CheckConstraint,
    Column,
    DateTime,
    Dialect,
    MetaData,
    Text,
    TypeDecorator,
    func,
)
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import DeclarativeBase, mapped_column

Json = dict[str, Any]
SerialId = Annotated[int, mapped_column(primary_key=True)]
RandomId = Annotated[UUID, mapped_column(primary_key=True, default=uuid4)]
CreatedAt = Annotated[datetime, mapped_column(server_default=func.now())]


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        datetime: DateTime(timezone=True),
        Json: JSONB(none_as_null=True),
        list[Json]: JSONB(none_as_null=True),
    }


class JsonOf(TypeDecorator[BaseModel]):
    """A column that holds one pydantic model. To change it, assign a whole new one."""

    impl = JSONB(none_as_null=True)
    cache_ok = True

    def __init__(self, model: type[BaseModel]) -> None:
        super().__init__()
        self.model = model

    def process_bind_param(self, value: BaseModel | None, dialect: Dialect) -> Json | None:
        return None if value is None else value.model_dump(mode="json")

    def process_result_value(self, value: Json | None, dialect: Dialect) -> BaseModel | None:
        return None if value is None else self.model.model_validate(value)


def one_of(column: str, values: tuple[str, ...]) -> CheckConstraint:
    return CheckConstraint(f"{column} IN ({', '.join(map(repr, values))})", name=column)


def references_to(target: str, metadata: MetaData = Base.metadata) -> list[Column[Any]]:
    """The columns that keep a row alive. One that would be deleted along with it does not."""
    return [
        reference.parent
        for table in metadata.tables.values()
        for reference in table.foreign_keys
        if reference.target_fullname == target and reference.ondelete != "CASCADE"
    ]
