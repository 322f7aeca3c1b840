import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from editor import HOST, KERNEL


@pytest.mark.skipif(not shutil.which("nvim"), reason="Neovim is not installed")
def test_a_session_in_neovim(workspace, tmp_path):
    kernel = KERNEL.replace("    x[", "    /* 😀 */ x[").replace("\n", "\r\n")
    workspace.write({"zero.cuh": kernel, "clear.cu": HOST})
    folders = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CACHE", "STATE", "DATA")}
    program, record = Path(sys.executable).with_name("cpprewrite"), tmp_path / "seen.json"
    script = Path(__file__).with_name("neovim.lua")
    subprocess.run(
        ["nvim", "--headless", "--clean", "-n", "-S", script],
        env={**os.environ, **folders, "CPPREWRITE": str(program), "SEEN": str(record)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=240,
        check=True,
    )
    seen = json.loads(record.read_bytes())
    assert "error" not in seen, seen["error"]
    assert seen["marked"] == "(n * channels + c) * plane + i" and "8 GiB" in seen["message"]
    assert seen["hover"].startswith("`channels` is `int`") and seen["lens"].startswith("breaks")
    assert [title.split()[0].rstrip(":") for title in seen["actions"]] == [
        "Fix",
        "Guard",
        "Silence",
    ]
    assert seen["status"] == 0
    fixed = workspace.read("zero.cuh").decode()
    assert fixed != kernel and "/* 😀 */" in fixed and fixed.count("\n") == fixed.count("\r\n")
    assert "zero.cuh" not in workspace.paths()
