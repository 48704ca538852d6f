"""The few kinds of widget that the pages are made of. Their colours work on light and dark themes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Union

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

STYLE = """
QPushButton[role] { border: 1px solid rgba(128, 128, 128, 120); border-radius: 5px; padding: 5px 8px;
    background: rgba(128, 128, 128, 22) }
QPushButton[role]:hover { background: rgba(128, 128, 128, 55) }
QPushButton[role]:checked { border-color: #2f7de1; background: rgba(47, 125, 225, 60) }
QPushButton[role]:disabled { border-color: rgba(128, 128, 128, 60); color: rgba(128, 128, 128, 200) }
QPushButton[role="large"] { padding: 9px 8px }
QPushButton[role="primary"] { padding: 9px 8px; font-weight: 600 }
QPushButton[role="primary"]:enabled { border-color: #1f6fd6; background: #1f6fd6; color: white }
QPushButton[role="primary"]:enabled:hover { background: #3585ec }
QTabWidget::pane { border: none; border-top: 1px solid rgba(128, 128, 128, 90) }
QTabBar::tab { background: transparent; border: none; border-bottom: 3px solid transparent; padding: 6px 7px 4px;
    margin: 0; min-width: 0 }
QTabBar::tab:selected { border-bottom-color: #2f7de1 }
QTabBar::tab:disabled { color: rgba(128, 128, 128, 170) }
QFrame[role="rule"] { border: none; background: rgba(128, 128, 128, 70) }
QLabel[role="aside"] { font-style: italic }
QLabel[role="key"] { border: 1px solid rgba(128, 128, 128, 110); border-radius: 3px; padding: 0 4px; font-size: 8pt }
QLabel[role="title"] { font-weight: 600 }
QLabel[role="figure"] { font-size: 15pt; font-weight: 600 }
"""

NETWORK_FILES = "ClickChange (*.safetensors)"

Item = Union[QWidget, QLayout, None]  # None is a stretch


def button(text: str, action: Callable[[], Any], tip: str = "", role: str = "plain") -> QPushButton:
    """It leaves the keyboard with the map when clicked."""
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.setToolTip(tip)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: action())
    return widget


def toggle(text: str, action: Callable[[], Any], tip: str, role: str = "plain") -> QPushButton:
    """The caller keeps its checked state true."""
    widget = button(text, action, tip, role)
    widget.setCheckable(True)
    return widget


def icon_button(icon: str, action: Callable[[], Any], tip: str) -> QToolButton:
    widget = QToolButton()
    widget.setIcon(QgsApplication.getThemeIcon(icon))
    widget.setToolTip(tip)
    widget.setAccessibleName(tip)
    widget.setAutoRaise(True)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: action())
    return widget


def label(text: str = "", role: str = "text") -> QLabel:
    """Always plain text, as it may hold layers' and files' names."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(True)
    widget.setProperty("role", role)
    return widget


def combo(items: Iterable[tuple[str, Any]], action: Callable[[], Any]) -> QComboBox:
    """`action` is called on the user's choices only."""
    widget = QComboBox()
    for text, value in items:
        widget.addItem(text, value)
    widget.activated.connect(lambda: action())
    return narrow(widget)


def narrow(widget: QComboBox) -> QComboBox:
    """Keep long entries from widening the dock, and the box from taking the keyboard."""
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setMinimumContentsLength(6)
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return widget


@contextmanager
def menu_under(widget: QWidget) -> Iterator[QMenu]:
    """It opens once it is filled."""
    menu = QMenu(widget)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    yield menu
    menu.popup(widget.mapToGlobal(widget.rect().bottomLeft()))


def menu_text(name: str) -> str:
    return name.replace("&", "&&")


def key_table(keys: Iterable[tuple[str, str]]) -> QWidget:
    table = QWidget()
    grid = QGridLayout(table)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setVerticalSpacing(3)
    grid.setColumnStretch(1, 1)
    for line, (key, meaning) in enumerate(keys):
        cap = label(key, "key")
        cap.setWordWrap(False)
        grid.addWidget(cap, line, 0, Qt.AlignmentFlag.AlignRight)
        grid.addWidget(QLabel(meaning), line, 1)
    return table


def rule() -> QFrame:
    widget = QFrame()
    widget.setProperty("role", "rule")
    widget.setFixedHeight(1)
    return widget


def row(*items: Item) -> QHBoxLayout:
    return _fill(QHBoxLayout(), items)


def column(*items: Item) -> QVBoxLayout:
    return _fill(QVBoxLayout(), items)


def _fill(layout: QBoxLayout, items: Iterable[Item]) -> Any:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(6)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout
