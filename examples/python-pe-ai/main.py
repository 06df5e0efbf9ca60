"""A PE-AI over version 1 of the stdio protocol: an event in on each line, and actions out."""

import json
import sys

from predictor import predict


def emit(action: str, **fields: object) -> None:
    print(json.dumps({"action": action, **fields}), flush=True)


def main() -> None:
    for line in sys.stdin:
        event = json.loads(line)
        if event["event"] == "hello":
            emit("hello", protocol=1)
        elif event["event"] == "message":
            try:
                emit("send", port="GMp", message=predict(event["message"]["scenes"]))
            except (KeyError, TypeError) as error:
                emit("log", level="warn", message=f"skipped scenes that make no sense: {error!r}")
        emit("done", id=event["id"])


if __name__ == "__main__":
    main()
