"""Runs on a lab host, and asks its package manager. It prints JSON, and knows nothing of wavelock.

python3 /srv/oracle list        the installed packages
python3 /srv/oracle upgrade     does what /srv/oracle/request.json asks, as an administrator would
python3 /srv/oracle judge       the same, and then says for each ask what the manager has kept back
"""

import importlib
import json
import sys
from pathlib import Path

import shell

request = json.loads((Path(__file__).parent / "request.json").read_text())
manager = importlib.import_module(f"with_{request['manager'].rstrip('5')}").Manager(request)
answer = {}
if sys.argv[1] != "list":
    for ask in request["asks"]:
        manager.upgrade(ask)
answer["installed"] = sorted(manager.installed())
answer["log"] = "".join(shell.LOG)
if sys.argv[1] == "judge":
    answer["kept"] = {ask: sorted(set(manager.kept_back(ask))) for ask in request["asks"]}
    answer["noPatchApplies"] = request["manager"] == "zypper" and manager.no_patch_applies()
print(json.dumps(answer))
