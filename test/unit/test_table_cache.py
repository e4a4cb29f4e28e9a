"""The parser's cached tables may be missing, damaged, unwritable or raced for, and no run may notice."""

import subprocess
import sys

import pytest

from pyopt.text import table_builder, table_cache

GRAMMAR = 'start: "a" "b"'
SOURCE = "func.func @f(%x: i32) -> i32 { %y = arith.addi %x, %x : i32  return %y : i32 }"
PROGRAM = """
import sys
from pyopt.text import table_cache
from pyopt.tools.launch import opt
table_cache._cache_folders = lambda folder=sys.argv.pop(): [folder]
opt()
"""


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """The grammars that had to be built, with `first` and `second` in `tmp_path` as the cache folders."""
    built, build = [], table_builder.build_table
    monkeypatch.setattr(table_cache, "_cache_folders", lambda: [str(tmp_path / "first"), str(tmp_path / "second")])
    monkeypatch.setattr(table_builder, "build_table", lambda text, starts: built.append(text) or build(text, starts))
    return built


def load():
    """What each state takes. Lark numbers the states anew in each build."""
    return sorted(symbols for symbols, _ in table_cache.load_table(GRAMMAR, ("start",)).rows)


def test_a_table_is_built_once(builds):
    assert load() == load()
    assert builds == [GRAMMAR]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]],
    ids=["emptied", "cut", "one bit"],
)
def test_a_damaged_file_is_replaced(builds, tmp_path, damage):
    table = load()
    (file,) = (tmp_path / "first").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert load() == load() == table
    assert len(builds) == 2


def test_the_file_of_another_grammar_is_not_taken(builds, tmp_path):
    table = load()
    (file,) = (tmp_path / "first").iterdir()
    table_cache.load_table('start: "c"', ("start",))
    (other,) = set((tmp_path / "first").iterdir()) - {file}
    other.replace(file)
    assert load() == table


def test_the_second_folder_serves_if_the_first_cannot_be_written(builds, tmp_path):
    (tmp_path / "first").touch()
    assert load() == load()
    assert len(builds) == 1


def test_tables_are_built_in_memory_if_no_folder_can_be_written(builds, tmp_path):
    (tmp_path / "first").touch()
    (tmp_path / "second").touch()
    assert load() == load()
    assert len(builds) == 2


def test_parallel_first_runs_agree_and_leave_only_whole_files(tmp_path):
    command = [sys.executable, "-c", PROGRAM, str(tmp_path)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    runs = [subprocess.Popen(command, text=True, **pipes) for _ in range(4)]
    for run in runs:
        run.stdin.write(SOURCE)
        run.stdin.close()
    outputs = {run.stdout.read() for run in runs}
    assert [run.wait() for run in runs] == [0] * 4
    assert outputs == {subprocess.run(command, input=SOURCE, text=True, capture_output=True, check=True).stdout}
    assert {file.suffix for file in tmp_path.iterdir()} == {".table"}
