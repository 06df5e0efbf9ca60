"""Upper-cases each text, and numbers it.

Standard output carries the protocol, so print anything else with file=sys.stderr.
"""

import json
import sys


def say(action, **fields):
    print(json.dumps({"action": action, **fields}), flush=True)


def main():
    state = {"count": 0}
    for line in sys.stdin:
        event = json.loads(line)
        kind = event["event"]
        if kind == "hello":
            say("hello", protocol=1, snapshot=True)
        elif kind == "message":
            state["count"] += 1
            text = event["message"]
            say("send", port="Upper", message=f"{state['count']}: {text.upper()}")
        # With these two events, the count survives a restart and a live swap.
        elif kind == "snapshot":
            say("state", state=state)
        elif kind == "restore":
            state = event["state"]
        # Every event must be answered with "done", even one that we do not know.
        say("done", id=event["id"])


if __name__ == "__main__":
    main()
