# Sends requests while a sidecar is reachable, and otherwise drops them. It never waits. Calls to
# poll() drive its timeouts and reconnection, and return what has happened.

const ConnectionAttempt = preload("connection_attempt.gd")
const Encoding = preload("encoding.gd")

const FIRST_RETRY_MS: int = 100
const MAX_RETRY_MS: int = 2000
# A sidecar that owes a reply, and sends none for this long, counts as gone.
const SILENCE_MS: int = 5000
const MAX_REQUEST_BYTES: int = 1024 * 1024
const MAX_UNANSWERED_REQUESTS: int = 1024
const MAX_UNANSWERED_BYTES: int = 8 * 1024 * 1024
# A sidecar that resumes sends all that it owes at once, and parsing that must not stall one frame.
const MAX_REPLIES_PER_POLL: int = 4

var _platform: Object
var _url: String
var _token: String
var _attempt: ConnectionAttempt = null
var _socket: Object = null
# What was sent while the attempt was under way.
var _unsent: Array = []
# {context, bytes} by request id.
var _unanswered: Dictionary = {}
var _unanswered_bytes: int = 0
var _last_id: int = 0
var _silent_since_ms: int = 0
var _retry_at_ms: int = 0
var _retry_wait_ms: int = FIRST_RETRY_MS
var _events: Array = []


func _init(platform: Object, url: String, token: String) -> void:
	_platform = platform
	_url = url
	_token = token


func is_open() -> bool:
	return _socket != null


func is_answered() -> bool:
	return _unanswered.size() == 0


# Returns whether the request was taken. If so, an event later gives its `context` back.
func send(request: Dictionary, context: Dictionary) -> bool:
	var now_ms: int = _platform.now_ms()
	if _socket == null and _attempt == null:
		if now_ms < _retry_at_ms:
			return false
		_attempt = ConnectionAttempt.new(_platform, _url, _token)
	if _unanswered.size() >= MAX_UNANSWERED_REQUESTS or _unanswered_bytes >= MAX_UNANSWERED_BYTES:
		return false
	_last_id += 1
	request["id"] = _last_id
	var bytes = _platform.to_utf8(Encoding.json(request))
	# The sidecar would refuse it without reading its id, so it would never count as answered.
	if bytes.size() > MAX_REQUEST_BYTES:
		_events.append({"code": "limit", "message": "a tick takes over 1 MB. Send fewer rows at once."})
		return false
	if is_answered():
		_silent_since_ms = now_ms
	_unanswered[_last_id] = {"context": context, "bytes": bytes.size()}
	_unanswered_bytes += bytes.size()
	if _socket == null:
		_unsent.append(bytes)
	else:
		_socket.send(bytes)
	return true


# Each event is {context, reply}, where the reply is empty if the request was lost, or is a
# failure, {code, message}.
func poll() -> Array:
	if _attempt != null and _attempt.is_done():
		_finish_attempt()
	if _socket != null:
		_read_replies()
	var events: Array = _events
	_events = []
	return events


func close() -> void:
	if _attempt != null:
		_attempt.finish()
		_attempt = null
	if _socket != null:
		_socket.close()
		_socket = null
	for request in _unanswered.values():
		_events.append({"context": request["context"], "reply": {}})
	_unsent.clear()
	_unanswered.clear()
	_unanswered_bytes = 0


func _finish_attempt() -> void:
	var attempt: ConnectionAttempt = _attempt
	_attempt = null
	attempt.finish()
	if attempt.socket == null:
		_fail(attempt.code, attempt.cause)
		return
	_socket = attempt.socket
	_silent_since_ms = _platform.now_ms()
	for bytes in _unsent:
		_socket.send(bytes)
	_unsent.clear()


func _read_replies() -> void:
	_socket.poll()
	for _count in range(MAX_REPLIES_PER_POLL):
		if not _socket.has_message():
			break
		var reply = _platform.read_json(_socket.take_message())
		if not (reply is Dictionary and reply.get("version") is float and reply.get("type") is String):
			_fail("unreachable", "what answers is not a sidecar. Correct \"url\".")
			return
		_receive(reply)
	if not _socket.is_open() and not _socket.has_message():
		_fail("unreachable", "the connection closed. Check that it runs.")
	elif not is_answered() and _platform.now_ms() - _silent_since_ms > SILENCE_MS:
		_fail("unreachable", "no answer for %d ms. Check that it runs." % SILENCE_MS)


func _receive(reply: Dictionary) -> void:
	_silent_since_ms = _platform.now_ms()
	_retry_wait_ms = FIRST_RETRY_MS
	if reply["type"] == "error":
		_events.append({"code": reply["code"], "message": "the sidecar refused a request: " + reply["message"]})
	var id: int = int(reply.get("id", 0))
	if _unanswered.has(id):
		_events.append({"context": _unanswered[id]["context"], "reply": reply})
		_unanswered_bytes -= _unanswered[id]["bytes"]
		var _was_unanswered: bool = _unanswered.erase(id)


func _fail(code: String, cause: String) -> void:
	close()
	_retry_at_ms = _platform.now_ms() + _retry_wait_ms
	_retry_wait_ms = int(min(MAX_RETRY_MS, 2 * _retry_wait_ms))
	_events.append({"code": code, "message": "cannot use the sidecar at %s: %s" % [_url, cause]})
