"""Adapters that evaluate an SQL expression on rows.

Row values are passed as query parameters, so that they do not depend on the code under test.
"""

from abc import ABC, abstractmethod
from datetime import date, time, timedelta

SQL_TYPES = {
    "number": "FLOAT8",
    "float32": "FLOAT4",
    "integer": "BIGINT",
    "boolean": "BOOLEAN",
    "text": "TEXT",
    "date": "DATE",
    "datetime": "TIMESTAMP",
    "instant": "TIMESTAMPTZ",
    "time": "TIME",
    "duration": "INTERVAL",
}
SPARK_TYPES = SQL_TYPES | {
    "number": "DOUBLE",
    "float32": "FLOAT",
    "text": "STRING",
    "datetime": "TIMESTAMP_NTZ",
    "instant": "TIMESTAMP",
    "duration": "INTERVAL DAY TO SECOND",
}


class SqlEngine(ABC):
    """An engine with one table, `t`. `dialect` is the argument for `to_sql`."""

    dialect: str

    @abstractmethod
    def load_rows(self, column_kinds, rows):
        """Replace table `t` by `rows`, with an `id` column and the columns in `column_kinds`."""

    @abstractmethod
    def run_query(self, query):
        """Return the values of the only column of `query`."""

    def evaluate_expression(self, expression):
        """Return the value of `expression` for each row of table `t`."""
        return self.run_query(f"SELECT {expression} FROM t ORDER BY id")


class ConnectionEngine(SqlEngine):
    """An engine behind a DB-API connection, whose query parameters are written `placeholder`."""

    def __init__(self, dialect, connection, placeholder):
        self.dialect = dialect
        self.connection = connection
        self.placeholder = placeholder

    def load_rows(self, column_kinds, rows):
        definitions = [
            f"{quote_identifier(column)} {SQL_TYPES[kind]}" for column, kind in column_kinds.items()
        ]
        self.connection.execute("DROP TABLE IF EXISTS t")
        self.connection.execute(f"CREATE TABLE t ({', '.join(['id INTEGER', *definitions])})")
        parameters = [value for record in build_records(column_kinds, rows) for value in record]
        if self.dialect == "sqlite":
            parameters = [
                str(value) if isinstance(value, date | time | timedelta) else value
                for value in parameters
            ]
        row_placeholders = f"({', '.join([self.placeholder] * (len(column_kinds) + 1))})"
        statement = f"INSERT INTO t VALUES {', '.join([row_placeholders] * len(rows))}"
        self.connection.execute(statement, parameters)

    def run_query(self, query):
        return [value for (value,) in self.connection.execute(query).fetchall()]


class SparkEngine(SqlEngine):
    """An engine behind a `SparkSession`."""

    dialect = "spark"

    def __init__(self, session):
        self.session = session

    def load_rows(self, column_kinds, rows):
        from pyspark.sql.types import StructType

        # Generated names need no quoting in the schema; `toDF` sets the real ones.
        definitions = [
            f"c{index} {SPARK_TYPES[kind]}" for index, kind in enumerate(column_kinds.values())
        ]
        schema = StructType.fromDDL(", ".join(["id INT", *definitions]))
        frame = self.session.createDataFrame(build_records(column_kinds, rows), schema)
        frame.toDF("id", *column_kinds).createOrReplaceTempView("t")

    def run_query(self, query):
        return [value for (value,) in self.session.sql(query).collect()]


def build_records(columns, rows):
    """Return each row as a tuple of its index and its value in each of `columns`."""
    return [(index, *map(row.get, columns)) for index, row in enumerate(rows)]


def quote_identifier(name):
    return '"{}"'.format(name.replace('"', '""'))
