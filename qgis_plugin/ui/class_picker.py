"""Choosing a "from" and a "to", and naming the classes to choose from."""

from __future__ import annotations

from functools import partial

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QInputDialog, QWidget

from ..session.pair import Pair
from ..work.classes import NO_CLASSES, Transition, add_classes, rename_class
from ..work.spelling import spelled
from ..workbench import Workbench
from .widgets import combo, icon_button, label, menu_text, menu_under, row

_NEW = 1  # the item that is no class's name


class ClassPicker(QWidget):
    chosen = pyqtSignal(object)  # a Transition

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._names: list[str] | None = None
        self._shown = NO_CLASSES
        self.boxes = [combo((), partial(self._choose, field)) for field in Transition._fields]
        for box, tip in zip(self.boxes, ("What was there before", "What is there now")):
            box.setToolTip(tip)
        self.editor = icon_button("/mActionToggleEditing.svg", self._offer_edits, "Add, rename or remove classes")
        self.setLayout(row(self.boxes[0], label("→"), self.boxes[1], self.editor))

    def present(self, names: list[str], transition: Transition) -> None:
        for box, name, word in zip(self.boxes, transition, ("From", "To")):
            if names != self._names:
                box.clear()
                for text, value in ((f"{word} (none)", None), *zip(names, names), ("New class…", _NEW)):
                    box.addItem(text, value)
            box.setCurrentIndex(names.index(name) + 1 if name in names else 0)
        self._names, self._shown = names, transition

    def _choose(self, field: str) -> None:
        shown, picked = self._shown, self.boxes[Transition._fields.index(field)].currentData() or None
        name = (self._add() or getattr(shown, field)) if picked == _NEW else picked
        if name != getattr(shown, field):
            self.chosen.emit(shown._replace(**{field: name}))
        self.present(self._names or [], self._shown)  # as it is, whether or not the choice was taken

    def _add(self) -> str | None:
        text, pair = self._ask("New class", ""), self._bench.session.pair
        return pair.step(lambda edit: add_classes(edit, [text])[text]) if pair and text else None

    def _ask(self, title: str, text: str) -> str:
        """Empty if the user gave no name."""
        text, given = QInputDialog.getText(self, title, "Name, such as forest or water", text=text)
        if given and text.strip() and spelled(text) is None:
            self._bench.notices.complain(f"“{text.strip()}” stands for a missing value in tables; choose another name.")
        return text if given and spelled(text) else ""

    def _offer_edits(self) -> None:
        pair = self._bench.session.pair
        if pair is None:
            return
        with menu_under(self.editor) as menu:
            menu.addAction("Add a class…", self._add)
            for title, action in (("Rename", self._rename), ("Remove", partial(self._replace, text=""))):
                names = menu.addMenu(title)
                names.setEnabled(bool(pair.classes) and not self._bench.activity.busy)  # a job knows the old names
                for name in pair.classes:
                    names.addAction(menu_text(name), partial(action, pair, name))

    def _rename(self, pair: Pair, old: str) -> None:
        if text := self._ask("Rename the class", old):
            self._replace(pair, old, text)

    def _replace(self, pair: Pair, old: str, text: str) -> None:
        chosen, names = pair.transition, pair.classes

        def replaced(new: str | None) -> None:
            pair.choose(**chosen.renamed({old: new})._asdict())
            if new is None:
                done = f"Removed “{old}”. What had that class still counts as change."
            else:
                done = (
                    f"Merged “{old}” into “{new}”." if new != old and new in names else f"Renamed “{old}” to “{new}”."
                )
            self._bench.notices.say(done, ("Undo", self._bench.review.undo))

        pair.long_step("Changing the class", partial(rename_class, old=old, text=text), replaced)
