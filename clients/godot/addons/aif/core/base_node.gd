extends Node
# What the recorder and the sidecar's client share: the layout, and how they report a failure.
#
# The files in core/ use only what Godot 3 and Godot 4 have in common. The syntax of exported
# properties differs, so the scripts in godot3/ and godot4/ declare those, and get() reads them.

# Nothing that fails stops the game. Without a listener, each code is a warning once a minute.
signal failed(code, message)

const Layout = preload("layout.gd")
const WARN_EVERY_MS: int = 60000

# The calls that differ between versions of Godot. The script in godot3/ or godot4/ sets it.
var _platform: Object = null
var _layout: Layout = null
var _has_read_layout: bool = false
var _warned_at_ms: Dictionary = {}


# The layout is read at its first use, so a parent's _ready() can still set properties and listen.
func _has_layout() -> bool:
	if not _has_read_layout:
		_has_read_layout = true
		var layout: Layout = Layout.new()
		var problem: String = layout.read(_platform, get("layout_file"))
		if problem == "":
			_layout = layout
		else:
			_report("setup", problem)
	return _layout != null


# Gives {id, cells}, or nothing if the row cannot be used.
func _check_row(player, values: Dictionary) -> Dictionary:
	var problems: Array = []
	var row: Dictionary = {"id": _layout.id_of(player, problems), "cells": _layout.cells_of(values, problems)}
	for problem in problems:
		_report("invalid", problem)
	return {} if row["id"] == "" else row


func _report(code: String, message: String) -> void:
	if get_signal_connection_list("failed").size() > 0:
		emit_signal("failed", code, message)
		return
	var now_ms: int = _platform.now_ms()
	if now_ms - _warned_at_ms.get(code, -WARN_EVERY_MS) >= WARN_EVERY_MS:
		_warned_at_ms[code] = now_ms
		push_warning("aif: " + message)


# A name that no other match has, in this process or another. It leaves the game's randi() alone.
func _unique_name() -> String:
	var random: RandomNumberGenerator = RandomNumberGenerator.new()
	random.randomize()
	var source: String = str([random.randi(), OS.get_process_id(), random.get_instance_id()])
	return "%d-%s" % [_platform.unix_seconds(), source.md5_text().substr(0, 12)]
