"""A real JupyterLab on loopback, in a real Chromium, neither of which calls out."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
from playwright.sync_api import expect, sync_playwright

from oxy_nb.commands.bundled import bundled

PATIENCE = 120
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
SERVER_FLAGS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--expose-app-in-browser",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    "--ServerApp.terminals_enabled=False",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "extensionmanager-extension/plugin": {"enabled": False},
    "notebook-extension/tracker": {"windowingMode": "none", "scrollPastEnd": False},
}


class Lab:
    def __init__(self, page, root, url, token):
        self.page, self.root, self._url, self._token = page, root, url, token

    def start(self):
        self.page.goto(f"{self._url}lab?reset&token={self._token}")
        self.page.wait_for_function("window.jupyterapp?.restored.then(() => true)")
        self.command("application:toggle-left-area")

    def command(self, name, **arguments):
        script = "([name, args]) => jupyterapp.commands.execute(name, args).then(() => null)"
        self.page.evaluate(script, [name, arguments])

    def new(self, name, *sources):
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
        notebook.metadata["kernelspec"] = {"name": "oxy-nb", "display_name": "Python (oxy-nb)"}
        nbformat.write(notebook, self.root / name)
        self.open(name)

    def open(self, name):
        self.command("docmanager:open", path=name)
        self.wait_for_kernel()

    def wait_for_kernel(self):
        kernel = "jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(
            f"{kernel}?.status === 'idle' && {kernel}.connectionStatus === 'connected'"
        )

    def cell(self, index):
        return self.page.locator(".jp-NotebookPanel:not(.lm-mod-hidden) .jp-Cell").nth(index)

    def start_cell(self, index):
        self.page.evaluate(
            """index => {
                jupyterapp.shell.currentWidget.content.activeCellIndex = index
                window.running = jupyterapp.commands.execute('notebook:run-cell').catch(() => {})
            }""",
            index,
        )
        return self.cell(index)

    def run(self, index):
        cell = self.start_cell(index)
        self.page.evaluate("window.running.then(() => null)")
        return cell

    def save(self, name):
        self.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
        return nbformat.read(self.root / name, as_version=4)

    def restart(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        self.wait_for_kernel()

    def shut(self):
        """Close the notebook, saved or not, and end its kernel."""
        self.page.evaluate(
            """async () => {
                const panel = jupyterapp.shell.currentWidget
                await panel.sessionContext.shutdown()
                panel.dispose()
            }"""
        )


@contextmanager
def running_lab(root, home, **browser_options):
    for plugin, values in SETTINGS.items():
        file = home / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    token = secrets.token_hex()
    folders = {
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "IPYTHONDIR": "ipython",
    }
    environment = os.environ | {name: str(home / folder) for name, folder in folders.items()}
    with (home / "server.log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *SERVER_FLAGS],
            cwd=root,
            env=environment
            | {"JUPYTER_TOKEN": token, "JUPYTER_PATH": str(bundled("jupyter-config"))},
            stdout=log,
            stderr=log,
        )
    try:
        url = _address(server, home)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_FLAGS)
            options = {"viewport": {"width": 1100, "height": 900}, **browser_options}
            context = browser.new_context(
                permissions=["clipboard-read", "clipboard-write"], **options
            )
            context.set_default_timeout(PATIENCE * 1000)
            expect.set_options(timeout=PATIENCE * 1000)
            lab = Lab(context.new_page(), root, url, token)
            lab.start()
            yield lab
    finally:
        server.terminate()
        server.wait(PATIENCE)


def _address(server, home):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        for file in (home / "runtime").glob("jpserver-*.json"):
            if (text := file.read_text()).endswith("}"):
                return json.loads(text)["url"]
        time.sleep(0.1)
    raise AssertionError((home / "server.log").read_text())
