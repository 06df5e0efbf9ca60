extends Node
# A server that knows the cars only by their packets, and loses bursts of those. For each lost
# packet it prints the stand-ins beside the truth.

# No burst begins in a match's first second, so that every car has a history.
const FIRST_LOSS_TICK: int = 60
const BURST_CHANCE: float = 0.02
const MIN_BURST_TICKS: int = 2
const MAX_BURST_TICKS: int = 18

var _sidecar: Node
# The same client with no sidecar, which gives dead reckoning on the same lost ticks.
var _offline: Node
var _waits_for_replies: bool
var _random: RandomNumberGenerator = RandomNumberGenerator.new()
# By player: the tick of the next packet that arrives, and the last three rows that did.
var _back_at_tick: Dictionary = {}
var _heard: Dictionary = {}


func _init(sidecar_script: GDScript, url: String, waits_for_replies: bool) -> void:
	_sidecar = sidecar_script.new()
	_sidecar.url = url
	_offline = sidecar_script.new()
	_offline.url = ""
	_waits_for_replies = waits_for_replies
	_random.seed = 1
	add_child(_sidecar)
	add_child(_offline)


# The rows are by player.
func receive(tick: int, rows: Dictionary) -> void:
	while _waits_for_replies and not _sidecar.is_answered():
		OS.delay_msec(1)
		_sidecar.poll()
	for player in rows:
		if not _is_lost(player, tick):
			_sidecar.add_row(player, tick, rows[player])
			_offline.add_row(player, tick, rows[player])
			_heard[player] = [rows[player]] + _heard.get(player, [])
			_heard[player].resize(3)
	var stand_ins: Array = _sidecar.step(tick)
	var reckoned: Array = _offline.step(tick)
	for at in range(stand_ins.size()):
		_print_lost_tick(stand_ins[at], reckoned[at], rows[stand_ins[at].player])


func end_match() -> void:
	_sidecar.end_match()
	_offline.end_match()
	_back_at_tick.clear()
	_heard.clear()


# Three packets arrive between bursts, which is what quadratic dead reckoning needs.
func _is_lost(player: int, tick: int) -> bool:
	var may_begin: bool = tick >= FIRST_LOSS_TICK and tick >= _back_at_tick.get(player, 0) + 3
	if may_begin and _random.randf() < BURST_CHANCE:
		_back_at_tick[player] = tick + _random.randi_range(MIN_BURST_TICKS, MAX_BURST_TICKS)
	return tick < _back_at_tick.get(player, 0)


func _print_lost_tick(stand_in: Object, reckoned: Object, truth: Dictionary) -> void:
	var heard: Array = _heard[stand_in.player]
	var line: String = "lost {\"gap\": %d, \"source\": \"%s\"" % [stand_in.gap, stand_in.source]
	var vectors: Dictionary = {
		"truth": truth["position"],
		"twin": stand_in.vector2("position"),
		"linear": reckoned.vector2("position"),
		"velocity": heard[0]["velocity"],
		"last": heard[0]["position"],
		"second": heard[1]["position"],
		"third": heard[2]["position"],
	}
	for key in vectors:
		line += ", \"%s\": [%f, %f]" % [key, vectors[key].x, vectors[key].y]
	print(line + "}")
