# Opens a WebSocket on a thread of its own, because Godot can block while it looks up a host name.

const TIMEOUT_MS: int = 5000
const POLL_MS: int = 2

# After finish(), either the socket is open, or the code and the cause say why there is none.
var socket: Object = null
var code: String = "unreachable"
var cause: String = ""

var _platform: Object
var _url: String
var _headers: Array
var _deadline_ms: int
var _thread: Thread

# The mutex guards the two variables below it.
var _mutex: Mutex = Mutex.new()
var _is_done: bool = false
var _is_cancelled: bool = false


# Gives {scheme, host, port, path} for an HTTP request to a ws:// or wss:// URL, or else nothing.
static func parse_url(url: String) -> Dictionary:
	var is_secure: bool = url.begins_with("wss://")
	var rest: String = url.trim_prefix("wss://" if is_secure else "ws://")
	var authority: String = rest.split("/")[0]
	var has_port: bool = authority.rfind(":") > authority.rfind("]")
	var host: String = authority.left(authority.rfind(":")) if has_port else authority
	var port: String = authority.trim_prefix(host + ":") if has_port else "-1"
	if rest == url or host == "" or "@" in host or " " in url or str(int(port)) != port:
		return {}
	var path: String = "/" + rest.trim_prefix(authority).trim_prefix("/")
	return {"scheme": "https://" if is_secure else "http://", "host": host, "port": int(port), "path": path}


func _init(platform: Object, url: String, token: String) -> void:
	_platform = platform
	_url = url
	_headers = [] if token == "" else ["Authorization: Bearer " + token]
	_deadline_ms = platform.now_ms() + TIMEOUT_MS
	_thread = platform.start_thread(self, "_run")


func is_done() -> bool:
	_mutex.lock()
	var result: bool = _is_done
	_mutex.unlock()
	return result


# Ends the thread. It returns at once if the attempt is done.
func finish() -> void:
	_mutex.lock()
	_is_cancelled = true
	_mutex.unlock()
	_thread.wait_to_finish()


func _run(_unused) -> void:
	var opening: Object = _platform.new_socket()
	opening.open(_url, _headers)
	while opening.is_opening() and _wait():
		opening.poll()
	if opening.is_open():
		socket = opening
	elif opening.is_opening():
		cause = "no answer for %d ms. Check that it runs." % TIMEOUT_MS
	else:
		_explain_refusal(_handshake_status())
	_mutex.lock()
	_is_done = true
	_mutex.unlock()


# Sleeps briefly, and returns whether to go on.
func _wait() -> bool:
	OS.delay_msec(POLL_MS)
	_mutex.lock()
	var is_cancelled: bool = _is_cancelled
	_mutex.unlock()
	return not is_cancelled and _platform.now_ms() < _deadline_ms


func _explain_refusal(status: int) -> void:
	if status == HTTPClient.RESPONSE_UNAUTHORIZED:
		code = "token"
		cause = "it answers 401. Set \"token\" to the secret that is in the sidecar's tokenFile."
	elif status == 0 or status == HTTPClient.RESPONSE_SWITCHING_PROTOCOLS:
		cause = "the connection failed. Start it with \"aif run spg-sidecar\", or correct \"url\"."
	else:
		cause = "what listens there answers %d. Correct \"url\"." % status


# Godot's WebSocket does not tell why a handshake failed, so this repeats it as an HTTP request.
# Returns the status, or 0 if nothing answers.
func _handshake_status() -> int:
	var parts: Dictionary = parse_url(_url)
	var http: HTTPClient = HTTPClient.new()
	if http.connect_to_host(parts["scheme"] + parts["host"], parts["port"]) != OK:
		return 0
	if _settle(http) != HTTPClient.STATUS_CONNECTED:
		return 0
	var upgrade: Array = [
		"Connection: Upgrade",
		"Upgrade: websocket",
		"Sec-WebSocket-Version: 13",
		"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
	]
	if http.request(HTTPClient.METHOD_GET, parts["path"], upgrade + _headers) != OK:
		return 0
	var _status: int = _settle(http)
	return http.get_response_code()


func _settle(http: HTTPClient) -> int:
	var busy: Array = [HTTPClient.STATUS_RESOLVING, HTTPClient.STATUS_CONNECTING, HTTPClient.STATUS_REQUESTING]
	while http.get_status() in busy and _wait():
		var _shown_by_status: int = http.poll()
	return http.get_status()
