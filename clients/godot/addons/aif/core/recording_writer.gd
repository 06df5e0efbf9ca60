# Formats and writes rows on a thread of its own, so that no frame waits for the disk.

const Encoding = preload("encoding.gd")
const Layout = preload("layout.gd")
# Bounds the memory that a stalled disk can cost.
const MAX_QUEUED_ROWS: int = 100000
# Waking the thread for each row would cost the game's thread more than the row does.
const BATCH_MS: int = 50

var _platform: Object
var _layout: Layout
var _folder: String
var _thread: Thread

# The mutex guards the three variables below it.
var _mutex: Mutex = Mutex.new()
var _queue: Array = []
var _is_closing: bool = false
var _problem: String = ""

# Only the thread uses these.
var _file: Object = null
var _file_name: String = ""
var _file_bytes: int = 0


func _init(platform: Object, layout: Layout, folder: String) -> void:
	_platform = platform
	_layout = layout
	_folder = folder
	_thread = platform.start_thread(self, "_run")


# A row is {file, player, tick, cells}. Returns false, and drops it, if too many are waiting.
func add(row: Dictionary) -> bool:
	_mutex.lock()
	var has_room: bool = _queue.size() < MAX_QUEUED_ROWS
	if has_room:
		_queue.append(row)
	_mutex.unlock()
	return has_room


# Why the writer has stopped, or "".
func problem() -> String:
	_mutex.lock()
	var found: String = _problem
	_mutex.unlock()
	return found


# Waits until every row is written.
func close() -> void:
	_mutex.lock()
	_is_closing = true
	_mutex.unlock()
	_thread.wait_to_finish()


func _run(_unused) -> void:
	var found: String = _prepare_folder()
	var is_closing: bool = false
	while found == "" and not is_closing:
		OS.delay_msec(BATCH_MS)
		_mutex.lock()
		var rows: Array = _queue
		_queue = []
		is_closing = _is_closing
		_mutex.unlock()
		found = _write(rows)
	_file = null
	_mutex.lock()
	_problem = found
	_mutex.unlock()


func _prepare_folder() -> String:
	var path: String = _folder + "/recording.json"
	if _platform.file_exists(path):
		var existing: Layout = Layout.new()
		var is_readable: bool = existing.read(_platform, path) == ""
		if existing.has_mapping:
			return "%s: has a \"mapping\", so the folder is for another logger's files. Record to another folder." % path
		if is_readable and existing.summary() == _layout.summary():
			return ""
		return "%s: declares other columns than the game's layout. Record to another folder." % path
	_platform.make_folder(_folder)
	return "" if _create("recording.json", _layout.text) else _describe_failure()


func _write(rows: Array) -> String:
	var columns: Array = _layout.columns()
	var text: String = ""
	for row in rows:
		if row["file"] != _file_name:
			var header: String = Encoding.csv_line(["player", "tick"] + columns)
			if not (_append(text) and _create(row["file"], header)):
				return _describe_failure()
			text = ""
		var values: Array = [row["player"], row["tick"]]
		for column in columns:
			values.append(row["cells"].get(column))
		text += Encoding.csv_line(values)
	return "" if _append(text) else _describe_failure()


func _create(file_name: String, text: String) -> bool:
	_file_name = file_name
	_file_bytes = 0
	_file = _platform.create_file(_folder + "/" + file_name)
	return _file != null and _append(text)


# Each batch is flushed, so a game that is killed loses only the rows of its last moment.
func _append(text: String) -> bool:
	if text == "":
		return true
	var bytes = _platform.to_utf8(text)
	_file_bytes += bytes.size()
	# Godot 3 reports no failed write, so the file's length is the only sign of a full disk.
	return _platform.append_to_file(_file, bytes) == _file_bytes


func _describe_failure() -> String:
	return "%s/%s: cannot be written. Check the folder's rights and free space." % [_folder, _file_name]
