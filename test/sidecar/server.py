"""A game server's side of the sidecar protocol, over a WebSocket of its own making."""
import base64, json, os, socket, struct, sys

port = int(sys.argv[1])
link = socket.create_connection(("127.0.0.1", port)).makefile("rwb")
key = base64.b64encode(os.urandom(16)).decode()
link.write(
    f"GET / HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    f"Sec-WebSocket-Key: {key}\r\nSec-WebSocket-Version: 13\r\n\r\n".encode()
)
link.flush()
while link.readline().strip():
    pass


def ask(tick, players):
    text = json.dumps({"version": 1, "type": "tick", "match": "m", "tick": tick, "players": players}).encode()
    # One text frame with a 16-bit length, and a mask of zeros.
    link.write(struct.pack("!BBHI", 0x81, 0xFE, len(text), 0) + text)
    link.flush()
    length = link.read(2)[1]
    if length == 126:
        (length,) = struct.unpack("!H", link.read(2))
    return json.loads(link.read(length))


for tick in (1, 2):
    ask(tick, [{"player": "zoë", "inputs": {"fire": False}, "state": {"x": 1.5 * tick, "y": 0.0, "move": None}}])
print(json.dumps(ask(5, [])["predictions"]))
