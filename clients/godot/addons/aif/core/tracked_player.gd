# What the client knows of one player: their last rows, and the sidecar's predictions from those.

const DeadReckoner = preload("dead_reckoner.gd")
const Layout = preload("layout.gd")
const StandIn = preload("stand_in.gd")

var player
# The tick of the last row.
var tick: int

var _layout: Layout
# The last value of each column.
var _values: Dictionary = {}
var _reckoner: DeadReckoner = DeadReckoner.new()
# By tick.
var _predictions: Dictionary = {}


func _init(id, first_tick: int, layout: Layout) -> void:
	player = id
	tick = first_tick - 1
	_layout = layout


func add_row(row_tick: int, cells: Dictionary) -> void:
	if row_tick <= tick:
		return
	tick = row_tick
	_predictions.clear()
	_merge(_values, cells)
	_add_position(_reckoner, tick, cells)


# Keeps a prediction, unless it was made from an older row than the last. One that is too late for
# its own tick still guides dead reckoning, which needs only the last two.
func add_prediction(prediction: Dictionary, now: int) -> void:
	var at: int = int(prediction["tick"])
	if at <= tick or at - int(prediction["gap"]) != tick:
		return
	_predictions[at] = prediction
	var past: Array = _predicted_ticks_to(now - 1)
	while past.size() > 2:
		var _was_kept: bool = _predictions.erase(past.pop_front())


func stand_in(now: int, max_gap_ticks: int, node: Node) -> StandIn:
	var result: StandIn = StandIn.new(_layout, node)
	result.player = player
	result.tick = now
	result.gap = now - tick
	result.values = _values.duplicate()
	if result.gap > max_gap_ticks:
		var _has_position: bool = _extrapolate(result.values, tick + max_gap_ticks)
	elif _predictions.has(now):
		var prediction: Dictionary = _predictions[now]
		_merge_prediction(result.values, prediction)
		result.source = "sidecar"
		result.method = prediction["method"] if prediction["method"] is String else "hold"
		result.radius = prediction["radius"] if prediction["radius"] is float else NAN
	elif _extrapolate(result.values, now):
		result.source = "dead-reckoning"
		result.method = "linear"
	return result


# Dead reckoning goes on from the sidecar's last predictions, so that one late reply causes no
# jump. Returns whether a position is known.
func _extrapolate(values: Dictionary, to_tick: int) -> bool:
	var reckoner: DeadReckoner = DeadReckoner.new()
	reckoner.copy_from(_reckoner)
	for at in _predicted_ticks_to(to_tick):
		_merge_prediction(values, _predictions[at])
		_add_position(reckoner, at, _predictions[at]["state"])
	for column in _layout.one_shots:
		values[column] = 0.0
	var position: Array = reckoner.position_at(to_tick)
	for axis in range(position.size()):
		values[_layout.positions[axis]] = position[axis]
	return position.size() > 0


func _predicted_ticks_to(last: int) -> Array:
	var ticks: Array = []
	for at in _predictions:
		if at <= last:
			ticks.append(at)
	ticks.sort()
	return ticks


func _add_position(reckoner: DeadReckoner, at: int, cells: Dictionary) -> void:
	var position: Array = []
	for column in _layout.positions:
		if cells.get(column) == null:
			return
		position.append(float(cells[column]))
	reckoner.add(at, position)


func _merge_prediction(into: Dictionary, prediction: Dictionary) -> void:
	_merge(into, prediction["inputs"])
	_merge(into, prediction["state"])


# A number is a float, as in the sidecar's replies, so its type does not depend on the source.
func _merge(into: Dictionary, cells: Dictionary) -> void:
	for column in cells:
		var value = cells[column]
		if value is int or (value is bool and not _layout.is_category(column)):
			into[column] = float(value)
		elif value != null:
			into[column] = value
