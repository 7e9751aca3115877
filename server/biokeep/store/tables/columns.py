"""What every table is declared with."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    ForeignKey,
    Integer,
    MetaData,
)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# In SQLite only a key declared as INTEGER orders the rows themselves.
Int64 = BigInteger().with_variant(Integer(), "sqlite")


def key(name: str = "id") -> Column[int]:
    return Column(name, Int64, primary_key=True, autoincrement=False)


def required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def reference(name: str, target: str, *, index: bool = True, nullable: bool = False) -> Column[int]:
    return Column(name, Int64, ForeignKey(target), nullable=nullable, index=index)


def owner(
    name: str, target: str, *, index: bool = True, nullable: bool = False, primary_key: bool = False
) -> Column[int]:
    """A reference whose row is deleted with its target."""
    cascade = ForeignKey(target, ondelete="CASCADE")
    return Column(
        name, Int64, cascade, nullable=nullable, index=index and not primary_key, primary_key=primary_key
    )
