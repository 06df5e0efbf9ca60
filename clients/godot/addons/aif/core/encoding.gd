# Writes values as JSON and as CSV. Godot 3's own JSON and str() keep only six decimals.

const CSV_SPECIALS: Array = ["\"", ",", ";", "|"]
const FORMULA_STARTS: String = "=+-@＝＋－＠"


# The value must be finite. From 1 up it reads back exactly, and below that to 15 digits.
static func number(value: float) -> String:
	var size: float = abs(value)
	if size >= 0.1:
		return ("%.16f" % value).rstrip("0").rstrip(".")
	if size < 1e-300:
		return "0"
	# Godot 3 prints at most 16 decimals, so a small number needs an exponent.
	var shift: int = int(ceil(-log(size) / log(10.0)))
	return number(value * pow(10.0, shift)) + "e-" + str(shift)


# Text must hold no control character but a tab or a line break.
static func json(value) -> String:
	var text: String = ""
	if value is Dictionary:
		for key in value:
			var item = value[key]
			# Most items are floats, and a call less for each is worth a good part of a step's time.
			text += "," + _json_text(key) + ":" + (number(item) if item is float else json(item))
		return "{" + text.trim_prefix(",") + "}"
	if value is Array:
		for item in value:
			text += "," + json(item)
		return "[" + text.trim_prefix(",") + "]"
	if value is float:
		return number(value)
	if value is bool:
		return "true" if value else "false"
	if value == null:
		return "null"
	return str(value) if value is int else _json_text(value)


# One line, with its ending. A null is an empty cell.
static func csv_line(values: Array) -> String:
	var line: String = ""
	for value in values:
		line += "," + _csv_cell(value)
	return line.trim_prefix(",") + "\n"


static func _json_text(text: String) -> String:
	return "\"" + text.json_escape() + "\""


static func _csv_cell(value) -> String:
	if value == null:
		return ""
	if not (value is String):
		return json(value)
	var text: String = value.strip_edges()
	# A leading space keeps a spreadsheet from running the text as a formula. aif trims it off.
	if text != "" and text[0] in FORMULA_STARTS and not text.is_valid_float():
		return _csv_quoted(" " + text)
	for special in CSV_SPECIALS:
		if special in text:
			return _csv_quoted(text)
	return text


static func _csv_quoted(text: String) -> String:
	return "\"" + text.replace("\"", "\"\"") + "\""
