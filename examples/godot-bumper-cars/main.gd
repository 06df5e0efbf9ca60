extends Node
# Plays matches of bots. It records them, or passes them through a relay that loses packets.
# Its settings are environment variables: MATCHES, TICKS, SEED, and either RECORD (a folder) or
# SIDECAR (a URL). With WAIT=1, each tick waits for the sidecar's last reply.

const Arena = preload("arena.gd")
const Relay = preload("relay.gd")

var _recorder: Node = null
var _relay: Relay = null
var _arena: Arena = null
var _finished_matches: int = 0
var _tick: int = 0


func _ready() -> void:
	# In your own game, add the nodes AifRecorder and AifSidecar to a scene in the editor.
	var addon: String = "res://addons/aif/godot%d/" % Engine.get_version_info()["major"]
	if OS.has_environment("SIDECAR"):
		_relay = Relay.new(load(addon + "aif_sidecar.gd"), OS.get_environment("SIDECAR"), _setting("WAIT") == 1)
		add_child(_relay)
	else:
		_recorder = load(addon + "aif_recorder.gd").new()
		_recorder.folder = OS.get_environment("RECORD")
		add_child(_recorder)
	_begin_match()


func _physics_process(delta: float) -> void:
	var rows: Dictionary = {}
	for player in range(_arena.cars.size()):
		rows[player] = _arena.cars[player].row()
		_arena.cars[player].drive(delta)
	if _relay != null:
		_relay.receive(_tick, rows)
	else:
		for player in rows:
			_recorder.add_row(player, _tick, rows[player])
	_tick += 1
	if _tick >= _setting("TICKS"):
		_end_match()


func _begin_match() -> void:
	_tick = 0
	_arena = Arena.new(_setting("SEED") + _finished_matches)
	add_child(_arena)


func _end_match() -> void:
	if _relay != null:
		_relay.end_match()
	else:
		_recorder.end_match()
	_arena.free()
	_finished_matches += 1
	if _finished_matches < _setting("MATCHES"):
		_begin_match()
	else:
		set_physics_process(false)
		get_tree().quit()


func _setting(variable: String) -> int:
	return int(OS.get_environment(variable))
