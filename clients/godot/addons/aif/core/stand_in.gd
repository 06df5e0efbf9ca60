# What to use in place of a player who has no row at a tick.

const Layout = preload("layout.gd")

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

var _layout: Layout
# The node that reports a wrong name. A stand-in may outlive it.
var _node: WeakRef


func _init(layout: Layout, node: Node) -> void:
	_layout = layout
	_node = weakref(node)


# The columns NAME_x and NAME_y, with 0 for one of which nothing is known.
func vector2(name: String) -> Vector2:
	var x: String = name + "_x"
	var y: String = name + "_y"
	if not (_layout.has_column(x) and _layout.has_column(y)):
		_report("vector2(\"%s\"): needs the columns %s and %s." % [name, x, y])
	return Vector2(values.get(x, 0.0), values.get(y, 0.0))


# A game on a plane may declare only two of the three columns. The third axis is then 0.
func vector3(name: String) -> Vector3:
	var result: Vector3 = Vector3.ZERO
	var declared: int = 0
	for axis in range(3):
		var column: String = name + Layout.AXES[axis]
		declared += int(_layout.has_column(column))
		result[axis] = values.get(column, 0.0)
	if declared < 2:
		_report("vector3(\"%s\"): needs at least two of the columns %s_x, %s_y and %s_z." % [name, name, name, name])
	return result


func _report(problem: String) -> void:
	var known: String = str(_layout.inputs.keys() + _layout.state.keys())
	var message: String = "%s The layout has %s. Read other names from \"values\"." % [problem, known]
	if _node.get_ref() == null:
		push_warning("aif: " + message)
	else:
		_node.get_ref()._report("invalid", message)
