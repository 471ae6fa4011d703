"""Fixtures for real SQL engines, each of which starts once per test session."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from tests.export.code.sql_engines import ConnectionEngine, SparkEngine


def skip_or_fail_in_ci(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and CI must not pass without it")
    pytest.skip(reason)


def find_postgres_bin_directory():
    if initdb_path := shutil.which("initdb"):
        return Path(initdb_path).resolve().parent
    initdb_paths = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not initdb_paths:
        skip_or_fail_in_ci("PostgreSQL is not installed")
    return initdb_paths[-1].resolve().parent


@pytest.fixture(scope="session")
def duckdb_engine():
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute("SET TimeZone = 'Asia/Kolkata'")
        yield ConnectionEngine("duckdb", connection, "?")


@pytest.fixture(scope="session")
def sqlite_engine():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield ConnectionEngine("sqlite", connection, "?")


@pytest.fixture(scope="session")
def postgres_engine():
    """Start a private server that listens only on a Unix socket in a temporary directory."""
    bin_directory = find_postgres_bin_directory()
    import psycopg

    user = "postgres" if os.geteuid() == 0 else None  # The server does not run as root.
    with tempfile.TemporaryDirectory() as directory:

        def run_program(program, *arguments):
            command = [bin_directory / program, "-D", f"{directory}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=directory, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(directory, user)
        run_program(
            "initdb", "--no-sync", "--auth=trust", "--username=test", "-EUTF8", "--locale=C"
        )
        options = f"-c listen_addresses='' -k {directory} -p 5432 -c fsync=off -c TimeZone=UTC-5"
        run_program("pg_ctl", "start", "--wait", "--log", f"{directory}/log", "-o", options)
        try:
            address = {"host": directory, "port": 5432, "user": "test", "dbname": "postgres"}
            with psycopg.connect(**address, autocommit=True, prepare_threshold=None) as connection:
                yield ConnectionEngine("postgres", connection, "%s")
        finally:
            run_program("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture(scope="session")
def spark_engine(tmp_path_factory):
    builder = pytest.importorskip("pyspark.sql").SparkSession.builder.master("local[1]")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("spark")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        with builder.config(map=settings).getOrCreate() as session:
            yield SparkEngine(session)


@pytest.fixture(scope="session", params=["duckdb", "sqlite", "postgres", "spark"])
def engine(request):
    return request.getfixturevalue(f"{request.param}_engine")
