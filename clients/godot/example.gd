extends Node
## Two scripted players chase a goal along a line, and the second drops out for a while.
## Attach it to any node, with `playalike serve` running.


func _ready() -> void:
	var live := PlayalikeMatch.new()
	add_child(live)
	if not await live.open("ws://127.0.0.1:8765", "from-godot", "chase", ["first", "second"]):
		return
	var places := [0, 0]
	for step in 100:
		var seats := []
		for seat in 2:
			var gap: int = (5 if step % 20 < 10 else -5) - places[seat]
			var is_silent: bool = seat == 1 and step >= 40 and step < 60
			var action: Variant = null if is_silent else {"move": "right" if gap > 0 else "left"}
			seats.append({"observation": {"gap": gap}, "action": action})
		var decisions: Array = await live.tick(seats, {"time": step / 8.0})
		for seat in 2:
			places[seat] += 1 if decisions[seat]["action"]["move"] == "right" else -1
		print(step, " ", decisions[1]["by"] if decisions[1]["by"] else "player")
	await live.close()
