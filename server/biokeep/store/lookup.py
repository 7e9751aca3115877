"""The reads that every decision makes, run on the driver: SQLAlchemy would take several times as long."""

from collections import namedtuple
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

VALUES = sa.bindparam("values", expanding=True, type_=sa.types.NullType())


class Lookup:
    """A SELECT whose one parameter is `column.in_(VALUES)`. On SQLite its booleans come as 0 and 1."""

    def __init__(self, statement: sa.Select[*tuple[Any, ...]]) -> None:
        self._statement = statement
        self._row: Any = namedtuple("Row", statement.selected_columns.keys())  # type: ignore[misc]

    def rows(self, connection: sa.Connection, values: Collection[object]) -> list[Any]:
        driver: Any = connection.connection.dbapi_connection
        sql = _sql(self._statement, connection.engine.url.drivername, len(values))
        try:
            return list(map(self._row._make, driver.execute(sql, tuple(values)).fetchall()))
        except driver.Error:
            # SQLAlchemy knows which failures spoil the pool, and keeps the values out of its errors.
            return list(connection.execute(self._statement, {VALUES.key: list(values)}))


@lru_cache(maxsize=512)
def _sql(statement: sa.Select[*tuple[Any, ...]], scheme: str, count: int) -> str:
    dialect: Any = sa.URL.create(scheme).get_dialect()
    positional = dialect(paramstyle="qmark" if dialect.name == "sqlite" else "format")
    compiled = statement.compile(dialect=positional)
    return compiled.construct_expanded_state({VALUES.key: [None] * count}).statement
