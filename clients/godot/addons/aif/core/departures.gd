# The players who have left, until the sidecar has acknowledged it. If a departure were lost, the
# next player with that id would inherit the history.

# The most ids that one request may list in "left".
const MAX_DEPARTURES: int = 1000

# {id, is_sent} by id.
var _by_id: Dictionary = {}


func add(id: String) -> void:
	_by_id[id] = {"id": id, "is_sent": false}
	if _by_id.size() > MAX_DEPARTURES:
		var _was_listed: bool = _by_id.erase(_by_id.keys()[0])


func has(id: String) -> bool:
	return _by_id.has(id)


# The departures to list in the next request. Pass them to settle() when its fate is known.
func take() -> Array:
	var taken: Array = []
	for departure in _by_id.values():
		if not departure["is_sent"]:
			departure["is_sent"] = true
			taken.append(departure)
	return taken


# The reply is empty if the request was lost.
func settle(taken: Array, reply: Dictionary) -> void:
	var is_acknowledged: bool = reply.get("type", "") == "predictions" and not reply.has("isHeld")
	# An id that the sidecar refuses is dropped, or every later request would be refused too.
	var is_done: bool = is_acknowledged or reply.get("path", "").begins_with("left")
	for departure in taken:
		departure["is_sent"] = is_done
		departure["is_done"] = is_done
		# The id may have left again since, and that departure is still owed.
		if _by_id.get(departure["id"], {}).get("is_done", false):
			var _was_listed: bool = _by_id.erase(departure["id"])
