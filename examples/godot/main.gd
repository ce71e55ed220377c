extends SceneTree
## Simulated players play Coins with no screen. Run it in this folder:
##
##     cp ../../clients/godot/playalike_seat.gd ../../clients/godot/playalike_tuning.gd .
##     godot3-server -s main.gd    # records them
##     playalike clone recordings -o clones
##     playalike tune clones recordings -o tuned --launch "godot3-server -s main.gd"
##     playalike export tuned --target gdscript -o clones.gd
##     godot3-server -s main.gd    # their clones take over a third of the way through each match

const Coins = preload("coins.gd")
const Seat = preload("playalike_seat.gd")
const Tuning = preload("playalike_tuning.gd")
## How often each dawdles.
const PLAYERS = {"keen": 0.05, "easy": 0.25, "idle": 0.5}
const MATCHES = 12

var _dice = RandomNumberGenerator.new()


func _init():
	if OS.get_environment("PLAYALIKE_ADDRESS"):
		_tune()
	else:
		_play_everyone()
	quit()


func _tune():
	var seat = Tuning.new()
	while seat.has_more:
		var game = Coins.new(_dice.randi())
		seat.start("practice")
		for _step in Coins.STEPS:
			var action = seat.decide(game.observe())
			if action:
				seat.outcome(game.step(action))
		seat.finish()
	seat.free()


func _play_everyone():
	var seat = Seat.new()
	seat.kind = "simulated"
	seat.clones = load("res://clones.gd") if ResourceLoader.exists("res://clones.gd") else null
	seat.folder = "" if seat.clones else "res://recordings"
	for player in PLAYERS:
		var coins = 0
		for number in MATCHES:
			seat.start("%s-%d" % [player, number], player)
			coins += _play(seat, player, Coins.new(number + 1000 * int(seat.clones != null)))
		print("%s: %.1f coins after the first third" % [player, float(coins) / MATCHES])
	seat.finish()
	seat.free()


func _play(seat, player, game):
	var coins = 0
	for step in Coins.STEPS:
		var is_late = 3 * step >= Coins.STEPS
		var input = null if is_late and seat.clone else _simulate(player, game.observe())
		var reward = game.step(seat.decide(game.observe(), input))
		seat.outcome(reward)
		coins += reward if is_late else 0
	return coins


## Towards the nearest coin, along the axis on which it is further.
func _simulate(player, seen):
	var gap = Vector2(INF, INF)
	for coin in seen["coins"]:
		gap = coin["pos"] - seen["pos"] if seen["pos"].distance_to(coin["pos"]) < gap.length() else gap
	if _dice.randf() < PLAYERS[player]:
		return {"move": "wait"}
	if abs(gap.x) > abs(gap.y):
		return {"move": "right" if gap.x > 0 else "left"}
	return {"move": "down" if gap.y > 0 else "up"}
