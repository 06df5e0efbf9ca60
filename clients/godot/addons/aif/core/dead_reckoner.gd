# Linear dead reckoning, which takes neither a teleport nor a step across a silence for motion.

const SILENCE_TICKS: int = 30
# A step is a teleport if it is this many times as fast as each of the few before it.
const TELEPORT_RATIO: float = 10.0
const RECENT_STEPS: int = 4

# Arrays of floats, since a Vector2 or Vector3 has only 32 bits an axis.
var position: Array = []
var _velocity: Array = []
var _tick: int = 0
var _speeds: Array = []


func add(tick: int, next: Array) -> void:
	var interval: int = tick - _tick
	_velocity = []
	if position.size() > 0 and interval > 0 and interval <= SILENCE_TICKS:
		var squared_speed: float = 0.0
		for axis in range(next.size()):
			_velocity.append((next[axis] - position[axis]) / interval)
			squared_speed += _velocity[axis] * _velocity[axis]
		var speed: float = sqrt(squared_speed)
		if _speeds.size() > 0 and speed > TELEPORT_RATIO * _speeds.max():
			_velocity = []
		_speeds.append(speed)
		if _speeds.size() > RECENT_STEPS:
			_speeds.pop_front()
	position = next
	_tick = tick


func position_at(tick: int) -> Array:
	var result: Array = position.duplicate()
	for axis in range(_velocity.size()):
		result[axis] += _velocity[axis] * (tick - _tick)
	return result


func copy_from(other: Object) -> void:
	position = other.position
	_velocity = other._velocity
	_tick = other._tick
	_speeds = other._speeds.duplicate()
