"""Environment variables, and keeping their values out of everything that is shown or stored."""

from __future__ import annotations

import os
from pathlib import Path
from urllib.parse import quote

from oxy_nb.config.storage import read_text
from oxy_nb.errors import ProjectError

# A shorter secret, such as the placeholder key `none`, would also blot out ordinary words.
MIN_SECRET_LENGTH = 6


class Secrets:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._hidden: tuple[str, ...] = ()

    def get(self, name: str) -> str | None:
        """A variable from the environment, else from the nearest `.env`."""
        if value := os.environ.get(name):
            return value
        for folder in (self._root, *self._root.parents):
            if (folder / ".env").is_file():
                from io import StringIO

                from dotenv import dotenv_values

                text = read_text(folder / ".env", ".env")
                return dotenv_values(stream=StringIO(text)).get(name) or None
        return None

    def require(self, name: str, purpose: str) -> str:
        """A key or password, which `redact` hides from then on."""
        if not (value := self.get(name)):
            raise ProjectError(
                f"{purpose} needs the variable {name}. Set it in the environment, "
                f"or add the line {name}=... to the project's .env file."
            )
        return self.hide(value.strip())

    def hide(self, secret: str) -> str:
        if len(secret) >= MIN_SECRET_LENGTH:
            forms = {*self._hidden, secret, quote(secret, safe="")}
            self._hidden = tuple(sorted(forms, key=len, reverse=True))
        return secret

    def redact(self, text: str) -> str:
        for secret in self._hidden:
            text = text.replace(secret, "***")
        return text
