import json
import subprocess
import sys
import unittest
from pathlib import Path


def actions_for(*events):
    """Runs the AIM on these events, and returns all that it writes."""
    lines = [json.dumps({"id": n, **event}) for n, event in enumerate(events, 1)]
    output = subprocess.check_output(
        [sys.executable, Path(__file__).with_name("main.py")],
        input="\n".join(lines),
        text=True,
    )
    return [json.loads(line) for line in output.splitlines()]


def sent(actions):
    return [action["message"] for action in actions if action["action"] == "send"]


def text(message):
    return {"event": "message", "port": "Text", "message": message}


class UpperTest(unittest.TestCase):
    def test_upper_cases_and_numbers_each_text(self):
        actions = actions_for(text("hello"), text("world"))
        self.assertEqual(sent(actions), ["1: HELLO", "2: WORLD"])

    def test_goes_on_from_its_snapshot(self):
        before = actions_for(text("hello"), {"event": "snapshot"})
        [state] = [action["state"] for action in before if action["action"] == "state"]
        after = actions_for({"event": "restore", "state": state}, text("again"))
        self.assertEqual(sent(after), ["2: AGAIN"])
