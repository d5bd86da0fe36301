"""The cell magic, and the notebook that shows it."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_tour_runs_and_cells_report_errors(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)
    named = new_code_cell("%%kenaz named --backend c\nentry twice (x: i32) = 2 * x")
    used = new_code_cell("named.twice(21), 'twice' in globals()")
    wrong = new_code_cell("%%kenaz\ndef main : bool = 1", metadata={"tags": ["raises-exception"]})
    notebook.cells += [named, used, wrong]
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": EXAMPLES}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 3
    assert used.outputs[0].data["text/plain"] == "(42, False)"
    shown = "\n".join(wrong.outputs[0].traceback)
    assert "2 | def main : bool = 1" in shown and ".py" not in shown
