"""Two students at once on a JupyterHub, set up as the instructor's guide says."""

import json
import re
import sys
from pathlib import Path

import nbformat
import psutil
from lessons import LESSONS, ROOT, code_cells, read
from playwright.sync_api import expect
from servers import (
    ACTIVATED,
    LOCAL,
    browser,
    free_port,
    private_jupyter,
    run_all,
    running,
    wait_for,
    wait_until_ready,
)

from pair_lessons.lessons import load

# This authenticator and spawner isolate nobody. They are for tests only.
CONFIG = """
c.JupyterHub.bind_url = "http://127.0.0.1:{port}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{hub_port}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{proxy_port}"
c.JupyterHub.authenticator_class = "dummy"
c.Authenticator.allowed_users = {{"ana", "budi"}}
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = {homes!r}
c.Spawner.args = ["--allow-root"]
c.Spawner.env_keep = ["PATH", "JUPYTER_CONFIG_PATH", "OPENBLAS_CORETYPE"]
"""


def test_two_students_run_a_lesson_each_in_their_own_copy(tmp_path):
    guide = (ROOT / "docs/teaching.md").read_text(encoding="utf-8")
    (advice,) = re.findall(r"```python\n(c\.Spawner.*?)```", guide, re.DOTALL)
    ports = {name: free_port() for name in ("port", "hub_port", "proxy_port")}
    config = CONFIG.format(homes=str(tmp_path / "{username}"), **ports) + advice
    (tmp_path / "jupyterhub_config.py").write_text(config)
    (tmp_path / "ana/lessons").mkdir(parents=True)
    (tmp_path / "ana/lessons" / LESSONS[2].name).write_text("Ana's work")
    env = private_jupyter(tmp_path / "jupyter") | ACTIVATED
    env["JUPYTER_CONFIG_PATH"] = env["JUPYTER_CONFIG_DIR"]  # shared settings, separate workspaces
    url = f"http://127.0.0.1:{ports['port']}"

    with (
        running([sys.executable, "-m", "jupyterhub"], cwd=tmp_path, env=env) as hub,
        browser() as chromium,
    ):
        wait_for(lambda: json.load(LOCAL.open(f"{url}/hub/api/")))
        for name, number in [("ana", 1), ("budi", 2)]:
            page = chromium.new_page(viewport={"width": 1400, "height": 1000})
            page.goto(f"{url}/hub/user-redirect/lab/tree/lessons/{LESSONS[number - 1].name}")
            page.get_by_label("Username").fill(name)
            page.get_by_label("Password").press("Enter")
            wait_until_ready(page)
            run_all(page, len(code_cells(read(number))))
            page.locator(".jp-CodeCell", has_text="draw.slider").scroll_into_view_if_needed()
            expect(page.locator(".pair-slider input")).to_have_count(1)
        for name in ("ana", "budi"):
            children = psutil.Process(hub.pid).children(recursive=True)
            own = [p for p in children if p.environ().get("JUPYTERHUB_USER") == name]
            assert len(own) >= 2  # a server and a kernel
            states = [Path(f"/proc/{p.pid}/status").read_text(encoding="utf-8") for p in own]
            peak = sum(int(re.search(r"VmHWM:\s*(\d+)", state)[1]) for state in states)
            print(f"{name}: server and kernel peaked at {peak * 1024 / 1e6:.0f} MB")

    assert (tmp_path / "ana/lessons" / LESSONS[2].name).read_text(encoding="utf-8") == "Ana's work"
    budis = nbformat.read(tmp_path / "budi/lessons" / LESSONS[2].name, 4)
    lesson = load()[LESSONS[2]]
    assert [cell.source for cell in budis.cells] == [cell.source for cell in lesson.cells]
    assert not list(tmp_path.glob("*/lessons/solutions"))
