class_name AifRecorder
extends "../core/recorder.gd"

export(String, FILE, "*.json") var layout_file: String = "res://recording.json"
export var folder: String = "user://recording"


func _init() -> void:
	_platform = preload("platform.gd").new()
