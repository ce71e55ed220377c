extends Node
## One seat in one match, with no server: it records the player, and lets their clone stand in.
## It is written in what Godot 3.2 and 4 share. Leaving the tree finishes the recording.

## Files and JSON have other names in each version, so this part is compiled as the game runs.
const WRITERS = {
	3:
	"""
var file = File.new()
func open(path):
	Directory.new().make_dir_recursive(path.get_base_dir())
	return file.open(path, File.WRITE) == OK
func write(row):
	file.store_line(to_json(row))
""",
	4:
	"""
var file
func open(path):
	DirAccess.make_dir_recursive_absolute(path.get_base_dir())
	file = FileAccess.open(path, FileAccess.WRITE)
	return file != null
func write(row):
	file.store_line(JSON.stringify(row))
	file.flush()
""",
}

## Where the recordings go, a file for each seat of each match. With "" nothing is recorded.
var folder = "user://playalike"
## "human", "bot" or "simulated".
var kind = "human"
## The script that `playalike export --target gdscript` wrote, once there is one.
var clones = null
## This seat's clone, or null. Its strength can be set.
var clone = null

var _about = {}
var _row = null
var _step = 0
var _writer = null


func _exit_tree():
	finish()


## All seats of a match give the same title, which no other match has.
func start(title, player, seat = 0, setup = null):
	finish()
	_about = {"episode": str(title), "seat": seat, "player": str(player), "kind": kind}
	if setup:
		_about["setup"] = _to_plain(setup)
	_step = 0
	clone = clones.new(str(player), seat, setup) if clones else null
	if folder:
		_writer = _compile(WRITERS)
		var path = "%s/%s-%d.jsonl" % [folder, str(title).md5_text(), seat]
		if not _writer.open(path):
			push_error("%s cannot be written." % path)
			_writer = null


## The person's action or, if that is null, their clone's. Null where there is neither.
## In a game of turns, give the match's step, so that the seats' rows are in order.
func decide(observation, action = null, legal = null, step = null):
	_write_row()
	_step = _step + 1 if step == null else step
	var by = "clone" if action == null else null
	if clone and by:
		action = clone.act(observation, legal)
	elif clone:
		clone.watch(observation, action)
	if _writer and action != null:
		_row = _about.duplicate()
		var parts = {"step": _step, "obs": observation, "act": action, "legal": legal, "by": by}
		for key in parts:
			if parts[key] != null:
				_row[key] = _to_plain(parts[key])
	return action


## What followed the last decision. Rewards add up. `others` has the other seats' actions, by seat.
func outcome(reward = null, after = null, others = null):
	if clone:
		clone.outcome(reward, after, others)
	if _row and reward != null:
		_row["reward"] = _row.get("reward", 0.0) + reward
	if _row and after:
		_row["after"] = _to_plain(after)


func finish():
	_write_row()
	if _writer:
		_writer.file.close()
	_writer = null


func _compile(sources):
	var script = GDScript.new()
	script.source_code = sources[Engine.get_version_info()["major"]]
	script.reload()
	return script.new()


func _write_row():
	if _row:
		_writer.write(_row)
	_row = null


## A copy that JSON can hold. Godot would write a vector as text.
func _to_plain(value):
	var kind_of_value = typeof(value)
	if kind_of_value == TYPE_VECTOR2:
		return _to_plain([value.x, value.y])
	if kind_of_value == TYPE_VECTOR3:
		return _to_plain([value.x, value.y, value.z])
	if kind_of_value == TYPE_DICTIONARY:
		var record = {}
		for key in value:
			record[key] = _to_plain(value[key])
		return record
	if kind_of_value >= TYPE_ARRAY:
		var items = []
		for item in value:
			items.append(_to_plain(item))
		return items
	return null if value is float and (is_nan(value) or is_inf(value)) else value
