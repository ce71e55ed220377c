class_name PlayalikeMatch
extends Node
## One match on `playalike serve`, for Godot 4.0 or later. Add it to the tree, and await each call.
## Vectors, colours, quaternions and packed arrays are sent as arrays, and come back as arrays.

const PATIENCE := 10.0
const FIRST_RETRY := 0.1
const LONGEST_RETRY := 2.0
const LONGEST_WAIT := 8.0
const CALM := 10.0
## In bytes. Godot's 64 kB would refuse messages that the service takes.
const BUFFER_SIZE := 1 << 20
const VECTOR_SIZES := {
	TYPE_VECTOR2: 2,
	TYPE_VECTOR2I: 2,
	TYPE_VECTOR3: 3,
	TYPE_VECTOR3I: 3,
	TYPE_VECTOR4: 4,
	TYPE_VECTOR4I: 4,
	TYPE_QUATERNION: 4,
	TYPE_COLOR: 4,
}

## The seconds without input after which a seat is taken over.
@export var deadline := 0.5
## The seconds of input after which it is handed back.
@export var steady := 1.0
## How long a tick waits for the service.
@export var timeout := 0.1
## Once it is closed: whether `playalike tune` wants another match.
var has_more := false

var _url := ""
var _opening := {}
var _presences: Array[Dictionary] = []
var _socket: WebSocketPeer
## A box for each message whose reply has not come. Replies come in order.
var _waiting: Array[Dictionary] = []
var _heard_at := 0.0
var _is_ready := false
var _has_ended := false
var _step := 0
## The step since which no reply has come in time.
var _late: Variant = null
var _warning := ""


func _process(_delta: float) -> void:
	if _socket == null:
		return
	_socket.poll()
	while _socket.get_available_packet_count() > 0:
		var reply: Variant = JSON.parse_string(_socket.get_packet().get_string_from_utf8())
		_heard_at = _clock()
		if not _waiting.is_empty():
			_waiting.pop_front()["reply"] = reply
	var is_mute := not _waiting.is_empty() and _clock() - _heard_at > PATIENCE
	if _is_ready and (is_mute or _socket.get_ready_state() == WebSocketPeer.STATE_CLOSED):
		_reconnect()


## Whether the match is open. [param more] may have token, setup, kinds and spec.
func open(address: String, title: String, game: String, players: Array, more := {}) -> bool:
	_url = address.trim_suffix("/").trim_suffix("/v1/matches") + "/v1/matches"
	_opening = {"type": "open", "match": title, "game": game, "players": players}
	_opening.merge(_to_plain(more))
	for _player in players:
		_presences.append({"heard": INF, "returned": -INF, "since": INF, "away": false})
	return await _connect_and_open()


## Each seat is null, or has its observation, the person's action if one came, and any of
## legal, after and reward. Gives each its action, and by: null for the person's own.
## [param more] may have the time in the match, which deadlines then go by, and the round.
func tick(seats: Array, more := {}) -> Array:
	var asked := []
	for number in seats.size():
		asked.append(_entry(seats[number], _presences[number], more.get("time", _clock())))
	var message := {"type": "tick", "match": _opening["match"], "step": _step, "seats": asked}
	message.merge(_to_plain(more))
	message["late"] = _late
	_step += 1
	var reply := {}
	if _is_ready:
		reply = await _ask(message, timeout)
	if reply.has("seats"):
		_late = null
	elif _late == null:
		_late = message["step"]
	var decisions := []
	for number in asked.size():
		var seat: Variant = asked[number]
		if seat == null or not seat.has("observation"):
			decisions.append(null)
			continue
		if seat.get("action") == null:
			var repeated := {"action": _presences[number].get("last"), "by": "repeat"}
			var answer: Variant = reply["seats"][number] if reply.has("seats") else null
			seat = repeated if answer == null else answer
		_presences[number]["last"] = seat["action"]
		decisions.append({"action": seat["action"], "by": seat.get("by")})
	return decisions


## Whether the match is safely on disk. [param seats] may give the last step's after and reward.
func close(seats: Variant = null) -> bool:
	var end := _clock() + PATIENCE
	var message := {"type": "close", "match": _opening["match"], "seats": _to_plain(seats)}
	message["late"] = _late
	var reply := {}
	while reply.is_empty() and _clock() < end:
		await get_tree().process_frame
		if _is_ready:
			reply = await _ask(message, PATIENCE)
	if reply.get("type") == "closed":
		_has_ended = true
		has_more = reply.get("more", false)
		_is_ready = false
		_socket.close()
	return _has_ended


func _entry(seat: Variant, presence: Dictionary, now: float) -> Variant:
	var entry: Variant = _to_plain(seat)
	if entry == null or not (entry.has("observation") or entry.has("action")):
		presence["heard"] = INF
		return entry
	entry.merge({"observation": {}})
	if not entry.get("action"):
		entry["action"] = null
	_note(presence, entry["action"] != null, now)
	if presence["away"]:
		entry["action"] = null
	elif entry["action"] == null and _is_legal(presence.get("last"), entry.get("legal", {})):
		entry.merge({"action": presence["last"], "by": "repeat"}, true)
	return entry


## A line that flaps has to be steady for longer each time.
func _note(presence: Dictionary, has_input: bool, now: float) -> void:
	presence["heard"] = minf(presence["heard"], now)
	if has_input:
		presence["heard"] = now
		presence["since"] = minf(presence["since"], now)
		if presence["away"] and now - presence["since"] >= presence["wait"]:
			presence.merge({"away": false, "returned": now}, true)
	elif now - presence["heard"] >= deadline:
		if not presence["away"]:
			var doubled := minf(2.0 * presence.get("wait", steady), LONGEST_WAIT * steady)
			presence["wait"] = doubled if now - presence["returned"] < CALM else steady
		presence.merge({"away": true, "since": INF}, true)


func _is_legal(action: Variant, legal: Dictionary) -> bool:
	if action == null:
		return false
	return legal.keys().all(func(key: Variant) -> bool: return action.get(key) in legal[key])


## A copy that JSON can hold. Godot would write a vector as text, and NAN as invalid JSON.
func _to_plain(value: Variant) -> Variant:
	var type := typeof(value)
	if type == TYPE_FLOAT and (is_nan(value) or is_inf(value)):
		return null
	if type == TYPE_DICTIONARY:
		var fields := {}
		for key in value:
			fields[key] = _to_plain(value[key])
		return fields
	# The types after TYPE_ARRAY are the packed arrays, of which later releases have more.
	if type >= TYPE_ARRAY or type in VECTOR_SIZES:
		var items := []
		var count: int = VECTOR_SIZES[type] if type in VECTOR_SIZES else value.size()
		for index in count:
			items.append(_to_plain(value[index]))
		return items
	return value


## Empty if the message cannot be sent, or no reply comes in time.
func _ask(message: Dictionary, seconds: float) -> Dictionary:
	var box := {}
	var socket := _socket
	var end := _clock() + seconds
	var error := socket.send_text(JSON.stringify(message))
	if error != OK:
		# No reply will come, so a box for it would take the next message's.
		_warn("A message to playalike was not sent: %s." % error_string(error))
		return {}
	if _waiting.is_empty():
		_heard_at = _clock()
	_waiting.append(box)
	while box.is_empty() and _clock() < end and socket.get_ready_state() == WebSocketPeer.STATE_OPEN:
		await get_tree().process_frame
	var reply: Dictionary = box.get("reply", {})
	if reply.get("type") == "error":
		push_error(reply["message"])
	_warn(reply.get("warning", _warning))
	return reply


func _warn(warning: String) -> void:
	if warning != _warning:
		_warning = warning
		push_warning(warning)


func _connect_and_open() -> bool:
	var end := _clock() + PATIENCE
	_socket = WebSocketPeer.new()
	_socket.inbound_buffer_size = BUFFER_SIZE
	_socket.outbound_buffer_size = BUFFER_SIZE
	_waiting.clear()
	if _socket.connect_to_url(_url) != OK:
		return false
	while _socket.get_ready_state() == WebSocketPeer.STATE_CONNECTING and _clock() < end:
		await get_tree().process_frame
	if _socket.get_ready_state() == WebSocketPeer.STATE_OPEN:
		var reply: Dictionary = await _ask(_opening, PATIENCE)
		_is_ready = reply.get("type") == "opened"
	return _is_ready


func _reconnect() -> void:
	var wait := FIRST_RETRY
	_is_ready = false
	_socket.close()
	_opening["resume"] = true
	while not (_is_ready or _has_ended):
		await get_tree().create_timer(wait).timeout
		await _connect_and_open()
		wait = minf(2.0 * wait, LONGEST_RETRY)


func _clock() -> float:
	return Time.get_ticks_usec() / 1e6
