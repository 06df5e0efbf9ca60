extends RigidBody2D
# A bumper car, and the bot that drives it from one random place to the next.

const RADIUS: float = 16.0
const ACCELERATION: float = 700.0
const TURN_RADIANS_PER_SECOND: float = 3.5
# The share of its sideways speed that the car loses in a tick.
const GRIP: float = 0.06

var _random: RandomNumberGenerator
var _area: Vector2
var _target: Vector2 = Vector2.ZERO
var _target_ticks: int = 0
var _reaction_ticks: int = 0
var _steer: float = 0.0
var _throttle: float = 0.0


func _init(random: RandomNumberGenerator, area: Vector2) -> void:
	_random = random
	_area = area
	position = _random_place()
	rotation = random.randf_range(-PI, PI)
	gravity_scale = 0.0
	linear_damp = 1.8
	can_sleep = false
	physics_material_override = PhysicsMaterial.new()
	physics_material_override.bounce = 0.7
	physics_material_override.friction = 0.0
	var circle: CircleShape2D = CircleShape2D.new()
	circle.radius = RADIUS
	var collider: CollisionShape2D = CollisionShape2D.new()
	collider.shape = circle
	add_child(collider)


# The last input, and the state after it. The bot's target is not in it, so the twin never sees it.
func row() -> Dictionary:
	return {
		"steer": _steer,
		"throttle": _throttle,
		"position": position,
		"velocity": linear_velocity,
		"heading": rotation,
	}


func drive(delta: float) -> void:
	_decide()
	var forward: Vector2 = Vector2.RIGHT.rotated(rotation)
	var skid: Vector2 = linear_velocity.slide(forward)
	angular_velocity = _steer * TURN_RADIANS_PER_SECOND
	apply_central_impulse((forward * _throttle * ACCELERATION * delta - skid * GRIP) * mass)


# The bot reacts a few times a second, and aims badly.
func _decide() -> void:
	_target_ticks -= 1
	if _target_ticks <= 0 or position.distance_to(_target) < 4.0 * RADIUS:
		_target = _random_place()
		_target_ticks = _random.randi_range(60, 240)
	_reaction_ticks -= 1
	if _reaction_ticks > 0:
		return
	_reaction_ticks = _random.randi_range(4, 14)
	var bearing: float = Vector2.RIGHT.rotated(rotation).angle_to(_target - position)
	_steer = clamp(1.5 * bearing + _random.randfn(0.0, 0.2), -1.0, 1.0)
	_throttle = 1.0 if abs(bearing) < 1.2 else 0.4


func _random_place() -> Vector2:
	return _area * Vector2(_random.randf_range(0.05, 0.95), _random.randf_range(0.05, 0.95))
