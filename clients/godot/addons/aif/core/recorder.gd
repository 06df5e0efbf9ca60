extends "base_node.gd"
# Writes play to a folder that "aif train" takes as it is, with one CSV file for each match.

const RecordingWriter = preload("recording_writer.gd")

var _writer: RecordingWriter = null
var _has_stopped: bool = false
var _file_name: String = ""
# The name that each present player is recorded under, by id.
var _names: Dictionary = {}
# How many players of this match have had each name, in lower case.
var _name_counts: Dictionary = {}


# Records a player's input at a tick, and their state after it. A state that the server set itself
# is `corrected`.
func add_row(player, tick: int, values: Dictionary, corrected: bool = false) -> void:
	if _has_stopped or not _has_layout():
		return
	var row: Dictionary = _check_row(player, values)
	if row.size() == 0:
		return
	if corrected and _layout.corrected == "":
		_report("invalid", "%s: add \"corrected\": \"corrected\" to record corrected rows." % get("layout_file"))
		return
	if corrected:
		row["cells"][_layout.corrected] = 1
	if _writer == null:
		_writer = RecordingWriter.new(_platform, _layout, ProjectSettings.globalize_path(get("folder")))
	if _file_name == "":
		_file_name = "match-%s.csv" % _unique_name()
	if not _writer.add({"file": _file_name, "player": _name_of(row["id"]), "tick": tick, "cells": row["cells"]}):
		_report("limit", "%s: the disk has fallen behind, so a row was dropped." % get("folder"))
	if _writer.problem() != "":
		close()


# Whoever next has a row under this id is recorded as another player, ID#2.
func leave(player) -> void:
	var _was_present: bool = _names.erase(str(player))


# The next row begins a new file.
func end_match() -> void:
	_file_name = ""
	_names.clear()
	_name_counts.clear()


# Ends the match, and waits until every row is written. Leaving the tree and quitting do this too.
func close() -> void:
	end_match()
	if _writer == null:
		return
	_writer.close()
	var problem: String = _writer.problem()
	_writer = null
	if problem != "":
		_has_stopped = true
		_report("file", problem + " Nothing more is recorded.")


func _notification(what: int) -> void:
	if what == NOTIFICATION_EXIT_TREE or what == NOTIFICATION_PREDELETE:
		close()


# A recording cannot hold two names that differ only in case, so "bob" after "Bob" is "bob#2".
func _name_of(id: String) -> String:
	if not _names.has(id):
		var recorded: String = id
		while _name_counts.has(recorded.to_lower()):
			_name_counts[id.to_lower()] += 1
			recorded = "%s#%d" % [id, _name_counts[id.to_lower()]]
		_name_counts[recorded.to_lower()] = 1
		_names[id] = recorded
	return _names[id]
