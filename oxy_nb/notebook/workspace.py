"""What a kernel keeps between cells: the open project, the conversation and the outputs."""

from __future__ import annotations

import os
import uuid
from typing import TYPE_CHECKING, Any

from oxy_nb.notebook.cells import Cells
from oxy_nb.notebook.settings import Settings

if TYPE_CHECKING:
    from IPython.core.interactiveshell import ExecutionInfo, InteractiveShell

    from oxy_nb.notebook.output import Output
    from oxy_nb.project import Project


class Workspace:
    def __init__(self, shell: InteractiveShell, settings: Settings) -> None:
        self.shell = shell
        self.settings = settings
        self.session = f"notebook-{uuid.uuid4().hex[:8]}"
        self.cells = Cells()
        self._project: Project | None = None
        self._opened_at = ""
        self._request: str | None = None
        # The cell that loads the extension may ask a question too.
        self.begin_cell(None)

    @property
    def project(self) -> Project:
        folder = os.path.abspath(os.path.expanduser(self.settings.project or "."))
        if self._project is None or folder != self._opened_at or not self._project.files.has_config:
            self._project = self._open(folder)
        self._project.files.settings = self.settings.overrides()
        return self._project

    def use(self, path: str) -> Project:
        folder = os.path.abspath(os.path.expanduser(path))
        self._project = self._open(folder)
        self.settings.project = folder
        return self._project

    def begin_cell(self, info: ExecutionInfo | None) -> None:
        message = self._message()
        request = message.get("header", {}).get("msg_id")
        # `%%capture` and the like run their body as a cell inside the cell.
        if request is not None and request == self._request:
            return
        self._request = request
        metadata = message.get("metadata") or {}
        cell_id = (info and info.cell_id) or metadata.get("cellId")
        source = (info and info.raw_cell) or message.get("content", {}).get("code", "")
        for turn in self.cells.begin(cell_id, source, metadata.get("deletedCells") or ()):
            if self._project is not None:
                self._project.forget(self.session, turn)

    def new_output(self) -> Output:
        from oxy_nb.notebook.output import CellOutput, FinalOutput

        if getattr(self.shell, "kernel", None) is None or not self.settings.live:
            return FinalOutput(self.shell)
        output = CellOutput(self.shell, self.cells.next_output(), self._browser_page)
        self.cells.keep(output, self.settings.live_outputs)
        return output

    def _browser_page(self) -> object:
        return self._message().get("header", {}).get("session")

    def _message(self) -> dict[str, Any]:
        """The front end's request that is being handled: a cell, or a click."""
        parent: dict[str, Any] = getattr(self.shell, "get_parent", dict)() or {}
        return parent

    def _open(self, folder: str) -> Project:
        from oxy_nb.project import Project

        project = Project(folder, settings=self.settings.overrides())
        self._opened_at = folder
        if self._project is not None:
            # Moving about inside a project keeps its conversation.
            if self._project.root == project.root:
                return self._project
            self._project.close()
        return project
