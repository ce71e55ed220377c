extends "playalike_seat.gd"
## The same seat while `playalike tune` plays it, in a match for one. It waits for each answer.
## `start` it with no player, and start again for as long as `has_more` is true after `finish`.

## WebSockets and JSON have other names in each version.
const LINES = {
	3:
	"""
var client = WebSocketClient.new()
func open(address):
	client.connect_to_url(address)
func poll():
	client.poll()
	return [-1, 0, 1][client.get_connection_status()]
func send(message):
	client.get_peer(1).set_write_mode(WebSocketPeer.WRITE_MODE_TEXT)
	client.get_peer(1).put_packet(to_json(message).to_utf8())
func receive():
	var peer = client.get_peer(1)
	if peer.get_available_packet_count():
		return parse_json(peer.get_packet().get_string_from_utf8())
""",
	4:
	"""
var peer = WebSocketPeer.new()
func open(address):
	peer.connect_to_url(address)
func poll():
	peer.poll()
	return [0, 1, -1, -1][peer.get_ready_state()]
func send(message):
	peer.send_text(JSON.stringify(message))
func receive():
	if peer.get_available_packet_count():
		return JSON.parse_string(peer.get_packet().get_string_from_utf8())
""",
}
const CLOSED = -1
const CONNECTING = 0

## `--launch` sets it. It is "" when the game was not started for tuning.
var address = OS.get_environment("PLAYALIKE_ADDRESS")
## False once tuning is done, or has failed.
var has_more = true

var _line = null
var _match = null
var _news = {}


func start(title, player = null, _seat = 0, setup = null):
	finish()
	if _line == null:
		_line = _compile(LINES)
		_line.open(address)
		while _line.poll() == CONNECTING:
			OS.delay_msec(1)
	_match = str(title)
	_step = 0
	var opening = {"type": "open", "game": "godot", "kinds": ["bot"], "setup": setup, "nested": true}
	opening["players"] = [] if player == null else [str(player)]
	_ask(opening)


func decide(observation, action = null, legal = null, step = null):
	_step = _step + 1 if step == null else step
	_news["observation"] = observation
	_news["action"] = action
	_news["legal"] = legal
	var reply = _ask({"type": "tick", "step": _step, "seats": [_news]})
	return reply["seats"][0]["action"] if reply and action == null else action


func outcome(reward = null, after = null, _others = null):
	if reward != null:
		_news["reward"] = _news.get("reward", 0.0) + reward
	if after:
		_news["after"] = after


func finish():
	if _match != null:
		var reply = _ask({"type": "close", "seats": [_news]})
		has_more = reply != null and reply["more"]
	_match = null


## Null after an error, or once the connection has gone.
func _ask(message):
	var reply = null
	message["match"] = _match
	if has_more and _line.poll() != CLOSED:
		_line.send(_to_plain(message))
	while has_more and reply == null and _line.poll() != CLOSED:
		reply = _line.receive()
		OS.delay_usec(20)
	_news = {}
	if has_more and (reply == null or reply["type"] == "error"):
		push_error(reply["message"] if reply else "No tuning answers at %s." % address)
		has_more = false
	return reply if has_more else null
