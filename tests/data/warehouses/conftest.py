"""Real PostgreSQL and MariaDB servers, started once, in temporary folders and on free ports."""

import getpass
import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

import pytest
import yaml

from oxy_nb import Project
from oxy_nb.data.warehouses.warehouse import Warehouse

PASSWORD = "s3cr@t/pä:ss%word"


@dataclass(frozen=True)
class Server:
    """An administrator's view of a server. oxy-nb logs in as `analyst`, who may do anything."""

    type: str
    port: int
    database: str
    password: str = PASSWORD

    @property
    def entry(self):
        login = {"user": "analyst", "password": self.password, "database": self.database}
        return {"type": self.type, "host": "127.0.0.1", "port": str(self.port), **login}

    def url(self, scheme):
        login = f"analyst:{quote(self.password, safe='')}"
        return f"{scheme}://{login}@127.0.0.1:{self.port}/{self.database}"

    def connect(self):
        where = {"host": "127.0.0.1", "port": self.port, "autocommit": True}
        if self.type == "postgres":
            import psycopg

            return psycopg.connect(**where, user="analyst", password=PASSWORD, dbname=self.database)
        import pymysql

        return pymysql.connect(**where, user="root", database=self.database)

    def run(self, *statements):
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def sessions(self):
        """What each of oxy-nb's connections to this database is running, by its id."""
        if self.type == "postgres":
            sql = """select pid, case state when 'active' then query end from pg_stat_activity
                     where application_name = 'oxy-nb' and datname = current_database()"""
        else:
            sql = """select id, info from information_schema.processlist
                     where user = 'analyst' and db = database()"""
        return dict(self.run(sql))

    def is_running(self, text):
        return any(text in (sql or "") for sql in self.sessions().values())

    def drop_connections(self):
        end = "select pg_terminate_backend({}, 30000)" if self.type == "postgres" else "kill {}"
        self.run(*map(end.format, self.sessions()))

    def emptied(self):
        if self.type == "postgres":
            self.run("drop schema if exists public, sales cascade", "create schema public")
            return self
        self.run(
            "set foreign_key_checks = 0",
            "drop schema if exists sales",
            "create or replace schema shop",
        )
        return replace(self, database="shop")


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.02)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name, package):
    folders = [*glob.glob("/usr/lib/postgresql/*/bin"), os.environ["PATH"], "/usr/sbin"]
    if path := shutil.which(name, path=os.pathsep.join(folders)):
        return path
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return give_up(f"{name} is not installed; it is in Debian's package {package}.")


def scratch_folder():
    """In memory if there is room: a server makes and deletes thousands of small files."""
    roomy = os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 2**30
    return tempfile.TemporaryDirectory(dir="/dev/shm" if roomy else "/tmp")


@contextmanager
def serving(server, folder, install, start, stop, **identity):
    log = folder / "log"
    with log.open("w") as output:
        options = {"cwd": folder, "stdout": output, "stderr": output, **identity}
        assert subprocess.run(install, **options).returncode == 0, log.read_text()
        process = subprocess.Popen(start, **options)

    def answers():
        assert process.poll() is None, log.read_text()
        try:
            return server.run("select 1")
        except Exception:
            return False

    try:
        wait_for(answers)
        yield server
    finally:
        process.send_signal(stop)
        process.wait()


@pytest.fixture(scope="session")
def postgres_server():
    initdb, postgres = program("initdb", "postgresql"), program("postgres", "postgresql")
    server = Server("postgres", free_port(), "postgres")
    # PostgreSQL will not run as root, and another user cannot enter pytest's folders.
    identity = {"user": "nobody"} if os.geteuid() == 0 else {}
    with scratch_folder() as name:
        folder = Path(name)
        (folder / "password").write_bytes(PASSWORD.encode())
        if identity:
            shutil.chown(folder, **identity)
            shutil.chown(folder / "password", **identity)
        install = [initdb, "-D", "data", "-U", "analyst", "--pwfile=password", "-E", "UTF8"]
        install += ["--auth=scram-sha-256", "--no-locale", "--no-sync"]
        start = [postgres, "-D", "data", "-h", "127.0.0.1", "-p", str(server.port), "-k", "", "-F"]
        with serving(server, folder, install, start, signal.SIGQUIT, **identity):
            yield server


@pytest.fixture(scope="session")
def mysql_server():
    installer = program("mariadb-install-db", "mariadb-server")
    mariadbd = program("mariadbd", "mariadb-server")
    server = Server("mysql", free_port(), "mysql")
    with scratch_folder() as folder:
        common = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        common += [f"--tmpdir={folder}", "--innodb-log-file-size=8M", "--debug-no-sync"]
        install = [installer, *common, "--auth-root-authentication-method=normal", "--skip-test-db"]
        start = [mariadbd, *common, "--bind-address=127.0.0.1", f"--port={server.port}"]
        start += [f"--socket={folder}/socket", "--character-set-server=utf8mb4"]
        with serving(server, Path(folder), install, start, signal.SIGKILL):
            server.run(f"grant all on *.* to analyst@'%' identified by '{PASSWORD}'")
            yield server


def with_orders(server):
    server = server.emptied()
    server.run(
        "create table customers (id int primary key, country varchar(20))",
        """create table orders (id int primary key, customer_id int, amount decimal(20, 2),
           foreign key (customer_id) references customers (id))""",
        "insert into customers values (1, 'Spain'), (2, 'Côte d''Ivoire')",
        "insert into orders values (1, 1, 12345678901234567.89), (2, 2, 0.1), (3, 2, 0.2)",
    )
    return server


@pytest.fixture
def postgres(postgres_server):
    return with_orders(postgres_server)


@pytest.fixture
def mysql(mysql_server):
    return with_orders(mysql_server)


@pytest.fixture(params=["postgres", "mysql"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(name="wait_for")
def wait_for_fixture():
    return wait_for


@pytest.fixture
def open_project(write):
    """`open_project(entry, **defaults)` is a project with that one database, named `dw`."""
    projects = []

    def open_project(entry, **defaults):
        config = {"defaults": defaults, "databases": [{"name": "dw", **entry}]}
        projects.append(Project(write({"config.yml": yaml.safe_dump(config)})))
        return projects[-1]

    yield open_project
    for project in projects:
        project.close()


@pytest.fixture
def unguarded(open_project):
    """Like `open_project`, but gives the database itself, with no guard in front of it."""
    warehouses = []

    def unguarded(entry, **defaults):
        files = open_project(entry, **defaults).files
        warehouses.append(Warehouse(files.config.database("dw"), files))
        return warehouses[-1]

    yield unguarded
    for warehouse in warehouses:
        warehouse.close()
