"""A PE-AI over version 1 of the stdio protocol: an event in on each line, and actions out."""

import json
import sys

from predictor import Predictor


def say(action, **fields):
    print(json.dumps({"action": action, **fields}), flush=True)


def main():
    predictor = Predictor()
    for line in sys.stdin:
        event = json.loads(line)
        kind = event["event"]
        if kind == "hello":
            say("hello", protocol=1, snapshot=True)
        elif kind == "message":
            say("send", port="GMp", message=predictor.predict(event["message"]))
        elif kind == "snapshot":
            say("state", state=predictor.snapshot())
        elif kind == "restore":
            predictor.restore(event["state"])
        say("done", id=event["id"])


if __name__ == "__main__":
    main()
