"""The dock: five pages in the order of the work, or the installer while there is no backend."""

from __future__ import annotations

from qgis.core import QgsGeometry
from qgis.gui import QgisInterface, QgsDockWidget, QgsMapTool
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtWidgets import QFrame, QScrollArea, QStackedWidget, QTabWidget, QWidget

from ..backend.locate import backend_python
from ..install.panel import InstallPanel
from ..work.queue import CANDIDATE_LIST, CHECK_LIST, UNREVIEWED_LIST, Selection
from ..work.schema import CHANGES
from ..workbench import Workbench
from .bars import NoticeBar, ProgressBar, TopBar
from .click_page import ClickPage
from .export_page import ExportPage
from .images_page import ImagesPage
from .keys import Keys
from .page import Page, Shortcuts
from .result_page import ResultPage
from .review_page import ReviewPage
from .widgets import STYLE, Item, button, column, row


class _Stack(QStackedWidget):
    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance("n") * 42, 500)


class Dock(QgsDockWidget):
    def __init__(self, iface: QgisInterface) -> None:
        super().__init__("ClickChange", iface.mainWindow())
        self.setObjectName("ClickChange")
        self.bench = bench = Workbench(iface)
        self.images, self.clicks, self.result = ImagesPage(bench), ClickPage(bench), ResultPage(bench)
        self.review, self.export = ReviewPage(bench), ExportPage(bench)
        self.pages: list[Page] = [self.images, self.clicks, self.result, self.review, self.export]
        self.tabs = QTabWidget()
        self.tabs.setUsesScrollButtons(False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for title, page in zip(("Images", "Click", "Result", "Review", "Export"), self.pages):
            self.tabs.addTab(_scrolling(page), title)
        self.top = TopBar(bench, self._open_settings)
        self.notice, self.progress = NoticeBar(bench.notices), ProgressBar(bench.activity)
        self.installer = InstallPanel(self)
        self.back = button("Back to ClickChange", self._close_settings)
        self._work = _panel(self.top, self.tabs, self.notice, self.progress)
        self._work.layout().setStretchFactor(self.tabs, 1)
        self._work.setStyleSheet(STYLE)
        self.back.setStyleSheet(STYLE)
        self._settings = _panel(row(self.back, None), _scrolling(self.installer))
        self._stack = _Stack()
        self._stack.addWidget(self._work)
        self._stack.addWidget(self._settings)
        self.setWidget(self._stack)
        Keys(self._work, self._shortcuts, self)
        Keys(bench.canvas, lambda: self._shortcuts() if bench.has_the_map else {}, self)
        self._connect()
        self._close_settings()
        bench.session.restore()

    @property
    def page(self) -> Page:
        return self.pages[self.tabs.currentIndex()]

    def go_to(self, page: Page) -> None:
        self.tabs.setCurrentIndex(self.pages.index(page))

    def shut_down(self) -> None:
        self.visibilityChanged.disconnect(self._take_map)
        self.installer.shutdown()
        self.hide()
        self.bench.shut_down()

    def _connect(self) -> None:
        bench = self.bench
        self.visibilityChanged.connect(self._take_map)
        self.tabs.currentChanged.connect(self._take_map)
        self.installer.ready.connect(self._close_settings)
        self.images.opened.connect(lambda: self.go_to(self.clicks))
        self.result.review_asked.connect(self._start_review)
        self.export.report.check_asked.connect(lambda: self._start_review(CHECK_LIST))
        self.review.report_asked.connect(self.export.report.write_report)
        bench.detection.suggested.connect(self._show_candidates)
        bench.session.switched.connect(self._switch_pair)
        bench.session.changed.connect(self._refresh)
        self._busy = False
        bench.activity.changed.connect(self._follow_activity)
        bench.detection.detected.connect(self._show_result)
        bench.pick_tool.picked.connect(self._pick)

    def _follow_activity(self) -> None:
        """The review page reads the work file, so it sits out the steps by which a job hands its result on."""
        was_busy, self._busy = self._busy, self.bench.activity.busy
        if was_busy and self._busy and self.page is self.review:
            self.top.refresh()
        else:
            self._refresh()

    def _refresh(self) -> None:
        pair = self.bench.session.pair
        has_result = pair is not None and (pair.run is not None or pair.counts.polygons > 0)
        reviewable = has_result or (pair is not None and (pair.counts.candidates > 0 or self.page is self.review))
        for index, usable in enumerate((True, pair is not None, has_result, reviewable, has_result)):
            self.tabs.setTabEnabled(index, usable)
        self.top.refresh()
        with self.bench.notices.reporting():
            self.page.refresh()

    def _take_map(self) -> None:
        """The map is ClickChange's only while the dock is in sight. Closing the dock also ends idle processes."""
        working = self.isUserVisible() and self._stack.currentWidget() is self._work
        self.bench.comparison.set_enabled(working)
        self.bench.area_band.setVisible(working)
        self.bench.use(self.page.tool() if working and self.bench.session.pair else None)
        if working:
            self._refresh()
        elif self.isHidden() or self._stack.currentWidget() is self._settings:
            self.bench.preview.stop()
            self.bench.detection.stop()
            self.bench.captions.stop()

    def _switch_pair(self) -> None:
        pair = self.bench.session.pair
        self._refresh()
        only_suggested = pair is not None and pair.counts.candidates > 0 and not pair.counts.polygons
        self.review.filter.show_list(CANDIDATE_LIST if only_suggested else UNREVIEWED_LIST)
        self.go_to(self.images if pair is None else self.clicks if pair.run is None else self.result)

    def _show_result(self) -> None:
        if self.bench.review.selection == CANDIDATE_LIST:
            self.review.filter.show_list(UNREVIEWED_LIST)
        self._announce(self.result, "The result is ready.")

    def _show_candidates(self, count: int) -> None:
        if count:
            self.review.filter.show_list(CANDIDATE_LIST)
            self._announce(self.review, "The suggestions are ready, on the Review page.")
        else:
            self.bench.notices.say("Nothing new stands out there. Click a few changes yourself.")

    def _announce(self, page: Page, news: str) -> None:
        self._refresh()
        tool = self.bench.canvas.mapTool()
        if tool is not None and tool.flags() & QgsMapTool.Flag.EditTool:  # turning the page would take that tool away
            self.bench.notices.say(news)
        else:
            self.go_to(page)

    def _start_review(self, selection: Selection) -> None:
        self.review.filter.show_list(selection)
        self.go_to(self.review)

    def _pick(self, around: QgsGeometry) -> None:
        if self.page is not self.review and self.bench.review.selection.table is not CHANGES:
            self.review.filter.show_list(UNREVIEWED_LIST)
        if self.bench.review.pick(around):
            self.go_to(self.review)

    def _shortcuts(self) -> Shortcuts:
        bench = self.bench
        if bench.session.pair is None:
            return {}
        return {
            "F": bench.comparison.flicker,
            "W": bench.comparison.toggle_swipe,
            "Ctrl+Z": bench.review.undo,
            "Ctrl+Y": bench.review.redo,
            "Ctrl+Shift+Z": bench.review.redo,
            **self.page.shortcuts(),
        }

    def _open_settings(self) -> None:
        self._stack.setCurrentWidget(self._settings)
        self.back.setVisible(backend_python() is not None)
        self._take_map()

    def _close_settings(self) -> None:
        if backend_python() is None:
            self._open_settings()
        else:
            self._stack.setCurrentWidget(self._work)
            self._refresh()
            self._take_map()


def _scrolling(widget: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidget(widget)
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setMinimumWidth(widget.minimumSizeHint().width() + area.verticalScrollBar().sizeHint().width())
    return area


def _panel(*items: Item) -> QWidget:
    panel = QWidget()
    panel.setLayout(column(*items))
    panel.layout().setContentsMargins(4, 4, 4, 4)
    return panel
