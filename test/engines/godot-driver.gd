extends SceneTree
# Holds the addon's nodes, and runs the GDScript that a test sends over TCP.

const Sidecar = preload("res://addons/aif/godot3/aif_sidecar.gd")
const Recorder = preload("res://addons/aif/godot3/aif_recorder.gd")


# Time passes only when a test says so.
class SteppedPlatform:
	extends "res://addons/aif/godot3/platform.gd"

	var time_ms: int = 0

	func now_ms() -> int:
		return time_ms


var sidecar: Sidecar = Sidecar.new()
var recorder: Recorder = Recorder.new()
var clock: SteppedPlatform = SteppedPlatform.new()
var failures: Array = []
var verdicts: Array = []
var unseen: Array = []

var _test: StreamPeerTCP = StreamPeerTCP.new()


func _initialize() -> void:
	sidecar._platform = clock
	var _ok: int = _test.connect_to_host("127.0.0.1", int(OS.get_environment("TEST_PORT")))
	for node in [sidecar, recorder]:
		_ok = node.connect("failed", self, "_on_failed")
		root.add_child(node)
	_ok = sidecar.connect("verdict_received", self, "_on_verdict")
	_ok = sidecar.connect("unseen_value", self, "_on_unseen")


func _idle(_delta: float) -> bool:
	if _test.get_status() == StreamPeerTCP.STATUS_CONNECTED and _test.get_available_bytes() > 0:
		var script: GDScript = GDScript.new()
		script.source_code = _test.get_utf8_string()
		var _ok: int = script.reload()
		var result = script.new().run(self, sidecar, recorder)
		_ok = _test.put_data((JSON.print(result) + "\n").to_utf8())
	return not _test.is_connected_to_host()


func settle() -> void:
	while not sidecar.is_answered():
		OS.delay_msec(1)
		sidecar.poll()


# Steps, and describes the stand-ins.
func step(tick: int) -> Array:
	var described: Array = []
	for each in sidecar.step(tick):
		described.append({
			"player": var2str(each.player),
			"gap": each.gap,
			"source": each.source,
			"method": each.method,
			"has_radius": not is_nan(each.radius),
			"values": each.values,
		})
	return described


# Gives a player rows in which x is `speed` times the tick, and steps at each.
func walk(player, from: int, to: int, speed: float = 1.0) -> void:
	for tick in range(from, to):
		sidecar.add_row(player, tick, {"stick": 0.5, "fire": true, "x": speed * tick, "y": 0, "move": "Run"})
		var _stand_ins: Array = sidecar.step(tick)


func _on_failed(code: String, message: String) -> void:
	failures.append({"code": code, "message": message})


func _on_verdict(verdict: Dictionary) -> void:
	verdicts.append({"player": var2str(verdict["player"]), "action": verdict["action"], "ended": verdict.get("ended")})


func _on_unseen(column: String, value) -> void:
	unseen.append([column, value])
