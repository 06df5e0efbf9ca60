# What to use in place of a player who has no row at a tick.

# The id that the game gave, as an int or a String.
var player
var tick: int = 0
# The ticks since the player's last row.
var gap: int = 0
# "sidecar", "dead-reckoning", or "hold" if the gap is too long or no position is known.
var source: String = "hold"
# What gave the position, such as "learned" or "linear".
var method: String = "hold"
# The true position is within this distance nine times in ten. It is NAN without a model.
var radius: float = NAN
# The inputs and the state, by column. A column of which nothing is known is absent.
var values: Dictionary = {}


# The columns NAME_x and NAME_y, with 0 for one that is absent.
func vector2(name: String) -> Vector2:
	return Vector2(values.get(name + "_x", 0.0), values.get(name + "_y", 0.0))


func vector3(name: String) -> Vector3:
	var flat: Vector2 = vector2(name)
	return Vector3(flat.x, flat.y, values.get(name + "_z", 0.0))
