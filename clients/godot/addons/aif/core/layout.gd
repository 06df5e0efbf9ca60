# A game's columns, as its recording.json declares them, and the checks of a row against them.

const Encoding = preload("encoding.gd")
const AXES: Array = ["_x", "_y", "_z"]
const MAX_TEXT_LENGTH: int = 100
const MAX_NUMBER: float = 1e38
const TEXT_RULE: String = "text of up to 100 characters with no control character"

# The recording.json of plain files with these columns.
var text: String = ""
var has_mapping: bool = false
var inputs: Dictionary = {}
var state: Dictionary = {}
# The columns that mark cheats and corrected rows. Each is "" if there is none.
var label: String = ""
var corrected: String = ""
var positions: Array = []
var one_shots: Array = []

var _path: String = ""
var _tick_rate: float = 0.0
var _categories: Dictionary = {}
# The last control characters are DEL and the 32 after it.
var _delete: String = char(127)
var _last_control: String = char(159)


# Returns what is wrong with the file, or "".
func read(platform: Object, path: String) -> String:
	_path = path
	text = platform.read_text(path)
	if text == "":
		return "%s: cannot be read. Set layout_file to your recording.json, and export it with the game." % path
	var document = platform.read_json(text)
	if not (document is Dictionary and document.get("tickRate") is float):
		return "%s: must be a JSON object with \"tickRate\", \"inputs\" and \"state\"." % path
	# A mapping describes another logger's files. The recorder's are plain, which is version 1.
	has_mapping = document.erase("mapping")
	if has_mapping:
		document["version"] = 1
		text = Encoding.json(document) + "\n"
	for part in ["inputs", "state"]:
		if not _are_columns(document.get(part, {})):
			return "%s: %s: write each column like \"x\": {\"kind\": \"position\"}." % [path, part]
	_tick_rate = document["tickRate"]
	inputs = document.get("inputs", {})
	state = document.get("state", {})
	label = str(document.get("label", ""))
	corrected = str(document.get("corrected", ""))
	_index_columns()
	if positions.size() == 0:
		return "%s: state: declare at least one column of the kind \"position\"." % path
	return ""


func columns() -> Array:
	var names: Array = inputs.keys() + state.keys()
	for marker in [label, corrected]:
		if marker != "":
			names.append(marker)
	return names


func has_column(column: String) -> bool:
	return inputs.has(column) or state.has(column)


func is_category(column: String) -> bool:
	return _categories.has(column)


# What two layouts must share for their rows to fit one recording.
func summary() -> Array:
	var lines: Array = [str([_tick_rate, label, corrected])]
	for part in [inputs, state]:
		for column in part:
			for key in part[column]:
				lines.append(str([column, key, part[column][key]]))
	lines.sort()
	return lines


# A player's id as text, since JSON's numbers cannot hold 64 bits. It is "" if the id is bad.
func id_of(player, problems: Array) -> String:
	var id: String = str(player)
	if player is int or (player is String and id != "" and id == id.strip_edges() and _is_plain(id)):
		return id
	problems.append("player: is \"%s\". Give an int, or %s and no space at either end." % [id.c_escape(), TEXT_RULE])
	return ""


# The values by column, with each vector split into NAME_x, NAME_y and NAME_z. Empty and bad
# values are left out, and each bad one adds to `problems`.
func cells_of(values: Dictionary, problems: Array) -> Dictionary:
	var cells: Dictionary = {}
	for key in values:
		var value = values[key]
		if value is Vector2 or value is Vector3:
			for axis in range(2 if value is Vector2 else 3):
				_add_cell(cells, str(key) + AXES[axis], value[axis], problems)
		else:
			_add_cell(cells, str(key), value, problems)
	return cells


func _add_cell(cells: Dictionary, column: String, value, problems: Array) -> void:
	if not (has_column(column) or (column == label and label != "")):
		var known: String = str(inputs.keys() + state.keys())
		problems.append("%s has no column \"%s\". Declare it there, or use one of %s." % [_path, column, known])
	elif value is float:
		# NaN and the infinities fail this comparison too, and so count as empty.
		if abs(value) <= MAX_NUMBER:
			cells[column] = value
	elif value is int or value is bool:
		cells[column] = value
	elif value == null:
		return
	elif not is_category(column):
		problems.append("%s: is \"%s\". Give a number, or null if there is none." % [column, str(value).c_escape()])
	elif _is_plain(str(value)):
		cells[column] = str(value)
	else:
		problems.append("%s: is \"%s\". Give %s." % [column, str(value).c_escape(), TEXT_RULE])


# It uses no RegEx, since Debian's Godot 3.2 prints an error at each search.
func _is_plain(value: String) -> bool:
	for character in value:
		if character < " " or (character >= _delete and character <= _last_control):
			return false
	return value.length() <= MAX_TEXT_LENGTH


func _are_columns(part) -> bool:
	if not (part is Dictionary):
		return false
	for column in part:
		if not (part[column] is Dictionary and part[column].get("kind") is String):
			return false
	return true


func _index_columns() -> void:
	_categories[label] = true
	for column in state:
		if state[column]["kind"] == "position":
			positions.append(column)
		elif state[column]["kind"] == "category":
			_categories[column] = true
	for column in inputs:
		if inputs[column].get("oneShot", false):
			one_shots.append(column)
