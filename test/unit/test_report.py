from html.parser import HTMLParser

import pytest

from pyopt.tools import opt

HOSTILE = "</td></script><img src=//example.invalid onerror=alert(1)>"
PROGRAM = f"""
func.func @"{HOSTILE}"(%x: tensor<3xf32>, %k: i32) -> (tensor<3xf32>, i32) attributes {{note = "{HOSTILE}"}} {{
  %y = linalg.exp ins(%x : tensor<3xf32>) outs(%x : tensor<3xf32>) -> tensor<3xf32>
  %zero = arith.constant 0 : i32
  %same = arith.addi %k, %zero : i32
  return %y, %same : tensor<3xf32>, i32
}}
"""


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.rows, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self.rows += [""] * (tag == "tr")

    def handle_data(self, data):
        self.text += data
        self.rows[-1:] = [row + data for row in self.rows[-1:]]


@pytest.fixture
def report(tmp_path):
    def run(program, *flags):
        outcome = opt.main.run([*flags, f"--report={tmp_path / 'report.html'}"], program.encode())
        return outcome.status, Page((tmp_path / "report.html").read_text(encoding="utf-8"))

    return run


def test_passes_verdicts_changes_and_remarks(report):
    status, page = report(PROGRAM, "--tile=tile-sizes=0", "--canonicalize", "--cse", "--verify-numerics")
    tile, canonicalize, cse = page.rows[1:4]
    assert status == 0
    assert "tile{tile-sizes=0}" in tile
    assert "6 → 4" in canonicalize
    assert "same: @" in canonicalize
    assert "no change" in cse
    remark = next(at for at, row in enumerate(page.rows) if "nothing to tile" in row)
    assert "linalg.exp" in page.rows[remark - 1]
    assert sum(attributes.get("class") == "removed" for _, attributes in page.tags) == 3


def test_text_stays_text_and_nothing_is_loaded(report):
    _, page = report(PROGRAM, "--canonicalize", "--verify-numerics")
    assert HOSTILE in page.text
    assert [tag for tag, _ in page.tags if tag in ("img", "link", "iframe", "script")] == ["script"]
    assert all(each.get("href", "#").startswith("#") and "src" not in each for _, each in page.tags)


def test_each_value_has_one_definition_to_point_at(report):
    _, page = report(PROGRAM)
    values = [each for _, each in page.tags if "data-value" in each]
    assert sorted(each["data-value"] for each in values if "data-defines" in each) == list("01234")


def test_a_huge_constant_is_shortened(report):
    data = bytes(range(256)).hex() * 400
    _, page = report(f'%0 = arith.constant dense<"0x{data}"> : tensor<102400xi8>')
    assert "102400 bytes" in page.text
    assert len(page.text) < 10_000


def test_it_is_written_when_a_pass_fails(report, tmp_path):
    plugin = tmp_path / "wrong.py"
    plugin.write_text(
        "from pyopt.plugin import Pass\nclass Wrong(Pass, name='wrong'):\n  def run(self, root, report):\n"
        "    end = root.walk()[-1]\n    end.set_operand(0, end.operands[0].producer.operands[0])\n"
    )
    status, page = report(PROGRAM, f"--load-plugin={plugin}", "--wrong", "--verify-numerics")
    assert status == 1
    assert "wrong failed" in page.rows[1]
    assert "differs: @" in page.rows[1]
    assert any("return %0," in row and "return %arg0," in row for row in page.rows)


def test_it_is_written_for_bad_input(report):
    status, page = report("func.func @f( {")
    assert status == 1
    assert "<stdin>:1:14: error: expected" in page.text


def test_a_layout_gets_a_grid_of_lanes(report):
    layout = "#xegpu.layout<lane_layout = [2, 8], lane_data = [1, 1]>"
    _, page = report(f"%0 = arith.constant {{layout_result_0 = {layout}}} dense<0.0> : vector<4x8xf32>")
    lanes = [each["title"] for _, each in page.tags if "title" in each]
    assert lanes == [f"lane {lane}" for lane in [*range(16), *range(16)]]


def test_print_ir_diff_shows_each_pass():
    lines = opt.main.run(["--canonicalize", "--cse", "--print-ir-diff"], PROGRAM.encode()).stderr.splitlines()
    assert lines[:2] == ["--- before canonicalize", "+++ after canonicalize"]
    assert "+    return %0, %arg1 : tensor<3xf32>, i32" in lines
    assert lines[-1] == "// cse changed nothing"
