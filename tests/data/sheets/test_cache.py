import shutil
import subprocess
import sys

import pytest

from oxy_nb import Project
from oxy_nb.data.sheets import delimited


def copies(root):
    return sorted(root.glob(".oxy_nb/tables/*/*/*.parquet"))


def test_a_file_is_parsed_once_for_all_projects(shop, root, monkeypatch):
    shop.sql("from orders")
    monkeypatch.setattr(delimited, "read_delimited", lambda job: pytest.fail("parsed again"))
    other = Project(root)
    assert other.resources.databases.schema(None, other.new_run()).tables[0].estimated_rows == 3
    assert len(other.sql("from orders").df) == len(shop.sql("from orders").df) == 3


def test_copies_of_changed_and_removed_files_are_deleted(shop, root, write):
    for amount in range(3):
        write({"data/orders.csv": f"n\n{amount}\n"})
        shop.sql("from orders")
    assert len(copies(root)) == 1
    (root / "data/orders.csv").unlink()
    shop.sql("select 1")
    assert copies(root) == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda copy: copy.write_bytes(b"PAR1"),
        lambda copy: copy.write_bytes(bytes(copy.stat().st_size)),
        lambda copy: copy.with_name("entry.json").write_text('{"sheets": 1'),
        lambda copy: shutil.rmtree(copy.parents[3]),
    ],
)
def test_a_damaged_copy_is_made_again(shop, root, damage):
    shop.sql("from orders")
    damage(copies(root)[0])
    assert len(shop.sql("from orders").df) == 3
    damage(copies(root)[0])
    assert len(Project(root).sql("from orders").df) == 3


def test_a_kill_while_writing_leaves_nothing_that_is_read_or_kept(shop, root):
    script = (
        "import os, oxy_nb; from oxy_nb.data.sheets import cache; "
        "cache._finish = lambda *_: os._exit(9); oxy_nb.Project().sql('from orders')"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=root).returncode == 9
    assert copies(root)[0].parent.suffix == ".draft"
    assert len(shop.sql("from orders").df) == 3
    assert [copy.parent.suffix for copy in copies(root)] == [""]


def test_two_processes_read_a_new_file_at_once(folder, root):
    folder({"t.csv": "n\n" + "1\n" * 200_000})
    script = "import oxy_nb; print(oxy_nb.Project().sql('select sum(n) as s from t').df.s[0])"
    command = [sys.executable, "-c", script]
    both = [subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE) for _ in range(2)]
    assert [int(process.communicate()[0]) for process in both] == [200_000, 200_000]
    assert len(copies(root)) == 1
