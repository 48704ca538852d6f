"""The report, and the accuracy check that goes into it."""

from __future__ import annotations

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QInputDialog, QWidget

from ..session.reporting import draw_sample, report_tables, start_report
from ..session.wording import counted
from ..workbench import Workbench
from .saving import confirm, save_path
from .widgets import button, column, label, row

_SAMPLE_SIZE, _SAMPLE_LIMITS = 300, (30, 10_000)  # the backend's


class ReportPanel(QWidget):
    check_asked = pyqtSignal()  # there is a sample to answer

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.draw = button("", self._draw, "Draw random places to answer; the report then states the map's accuracy")
        self.resume = button("Answer…", self.check_asked.emit, "Go on with the accuracy check")
        self.write = button("Report…", self.write_report, "One HTML page, and its tables as CSV", "large")
        self.state = label()
        about = label("A map, totals and pictures on one page, to hand on.")
        self.setLayout(column(label("Report", "title"), about, self.state, row(self.resume, self.draw), self.write))

    def refresh(self) -> None:
        if pair := self._bench.session.pair:
            counts = pair.counts
            self.state.setText(f"Accuracy check: {counts.answered_checks:,} of {counts.checks:,} places answered.")
            for widget in (self.state, self.resume):
                widget.setVisible(counts.checks > 0)
            self.draw.setText("New sample…" if counts.checks else "Check accuracy first…")
            for widget in (self.draw, self.write):
                widget.setEnabled(not self._bench.activity.busy)

    def write_report(self) -> None:
        bench = self._bench
        last = bench.session.pair.choices.report_path if bench.session.pair else ""
        path, pair = save_path(self, "Report", last or "report.html", {"HTML (*.html)": ".html"}), bench.session.pair
        if path is None or pair is None:
            return
        earlier = [file.name for file in (path, *report_tables(path)) if file.exists()]
        if not earlier or confirm(self, f"Replace {', '.join(earlier)}?"):
            with bench.notices.reporting():
                start_report(pair, path, bool(earlier), bench.activity, bench.notices)

    def _draw(self) -> None:
        question = "How many random places will you answer?\nFour times as many halve the margin of error."
        size, given = QInputDialog.getInt(self, "Check accuracy", question, _SAMPLE_SIZE, *_SAMPLE_LIMITS, 50)
        bench, pair = self._bench, self._bench.session.pair
        if not (given and pair):
            return
        answered = pair.counts.answered_checks
        if not answered or confirm(self, f"Discard the present sample and its {counted(answered, 'answer')}?"):
            with bench.notices.reporting():
                draw_sample(pair, size, bench.activity, self.check_asked.emit)
