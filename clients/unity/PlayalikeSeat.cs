// One seat in one match, with no server: it records the player, and lets their clone stand in. It needs no package.
//
//     seat.Clones = Rivals.Join;    // leave this out until `playalike export --target csharp` has written Rivals.cs
//     seat.Begin("match 17", "ana");
//     var seen = new PlayalikeSeat.Record { { "pos", transform.position }, { "enemies", enemies } };
//     var action = seat.Decide(seen, input);    // with a null input, the clone decides
//     seat.Outcome(reward);

using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Text;
using UnityEngine;
using Fields = System.Collections.Generic.IDictionary<string, object>;

public sealed class PlayalikeSeat : MonoBehaviour
{
    /// <summary>An exported class's Join. It names no type of that class, so this compiles before there is one.</summary>
    public delegate object Joiner(
        string player, int seat, Fields setup, int seed, out Func<Fields, Fields, Fields> act,
        out Action<Fields, Fields> watch, out Action<float, Fields> outcome, out Action<int, Fields> other);

    [Tooltip("Where the recordings go, from Application.persistentDataPath. If it is empty, nothing is recorded.")]
    public string Folder = "playalike";
    [Tooltip("human, bot or simulated")]
    public string Kind = "human";
    /// <summary>Set it before Begin, once there are clones.</summary>
    public Joiner Clones;
    /// <summary>This seat's clone, or null. Cast it to the exported class to set its Strength.</summary>
    public object Clone { get; private set; }

    static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;
    const int Deepest = 32;

    Func<Fields, Fields, Fields> act;
    Action<Fields, Fields> watch;
    Action<float, Fields> outcome;
    Action<int, Fields> other;
    Record about, ending;
    int lastStep;
    string path;
    FileStream file;
    long startOfEnding, length;
    bool isGone;

    /// <summary>All seats of a match give the same title, which no other match has. A seed of 0 takes one at random.</summary>
    public void Begin(string title, string player, int seat = 0, Fields setup = null, int seed = 0)
    {
        if (string.IsNullOrEmpty(title) || string.IsNullOrEmpty(player))
            throw new ArgumentException("A match needs a title, and its player a name.");
        Finish();
        Record plainSetup = ToRecord(setup);
        about = new Record { { "episode", title }, { "seat", seat }, { "player", player }, { "kind", Kind } };
        if (plainSetup != null && plainSetup.Count > 0) about["setup"] = plainSetup;
        if (Clones != null) Clone = Clones(player, seat, plainSetup, seed, out act, out watch, out outcome, out other);
        // No text of the user's is in the name, so it is valid everywhere and replaces no other recording.
        string stem = DateTime.UtcNow.ToString("yyyyMMdd-HHmmss-", Invariant) + Guid.NewGuid().ToString("N");
        if (!string.IsNullOrEmpty(Folder)) path = Path.Combine(Path.Combine(Application.persistentDataPath, Folder), stem + ".jsonl");
    }

    /// <summary>
    /// The person's action or, if that is null, their clone's. Null where there is neither.
    /// In a game of turns, give the match's step, so that the seats' rows are in order.
    /// </summary>
    public Record Decide(Fields observation, Fields action = null, Fields legal = null, int? step = null)
    {
        if (about == null) throw new InvalidOperationException("Call Begin before Decide.");
        Record seen = ToRecord(observation), chosen = ToRecord(action), allowed = ToRecord(legal);
        lastStep = step ?? lastStep + 1;
        ending = null;
        if (Clone != null && action == null) chosen = ToRecord(act(seen, allowed));
        else if (Clone != null) watch(seen, chosen);
        if (path == null || chosen == null) return chosen;

        var row = new Record { { "step", lastStep }, { "act", chosen } };
        if (seen != null) row["obs"] = seen;
        if (allowed != null) row["legal"] = allowed;
        if (action == null) row["by"] = "clone";
        var text = new StringBuilder("{");
        AppendFields(text, about);
        AppendFields(text.Append(','), row);
        ending = new Record();
        Write(length, text.Append("}\n"));
        startOfEnding = length - "}\n".Length;
        return chosen;
    }

    /// <summary>What followed the last decision. Rewards add up, and float.NaN is none.</summary>
    public void Outcome(float reward, Fields after = null)
    {
        Record news = ToRecord(after);
        if (Clone != null) outcome(reward, news);
        if (ending == null) return;
        if (!float.IsNaN(reward)) ending["reward"] = ending.GetFloat("reward") + reward;
        if (news != null)
        {
            if (!ending.ContainsKey("after")) ending["after"] = new Record();
            foreach (var field in news) ((Record)ending["after"])[field.Key] = field.Value;
        }
        if (ending.Count == 0) return;
        var text = new StringBuilder(",");
        AppendFields(text, ending);
        Write(startOfEnding, text.Append("}\n"));
    }

    /// <summary>Tells the clone what another seat has done since the last decision. That seat records itself.</summary>
    public void Other(int seat, Fields action)
    {
        if (Clone != null) other(seat, ToRecord(action));
    }

    /// <summary>Ends the match. Begin does this for the one before.</summary>
    public void Finish()
    {
        CloseFile();
        Clone = about = ending = null;
        path = null;
        length = lastStep = 0;
    }

    // The match stays open, since other scripts may yet give a last reward.
    void OnApplicationPause(bool isPaused) { if (isPaused) CloseFile(); }

    void OnApplicationQuit() { CloseFile(); }

    void OnDestroy()
    {
        isGone = true;
        CloseFile();
    }

    // A row is written whole at once, and an outcome rewrites its end. So the file is complete whenever the game stops.
    void Write(long start, StringBuilder text)
    {
        byte[] bytes = Encoding.UTF8.GetBytes(text.ToString());
        try
        {
            if (file == null)
            {
                Directory.CreateDirectory(Path.GetDirectoryName(path));
                // A buffer of 1 is none.
                file = new FileStream(path, length > 0 ? FileMode.Open : FileMode.CreateNew, FileAccess.Write, FileShare.Read, 1);
            }
            file.Position = start;
            file.Write(bytes, 0, bytes.Length);
            file.Flush();
            if (start + bytes.Length < length) file.SetLength(start + bytes.Length);
            length = start + bytes.Length;
        }
        catch (Exception error)
        {
            if (!(error is IOException || error is UnauthorizedAccessException)) throw;
            Debug.LogError(path + " cannot be written, so the rest of this match is not recorded. " + error.Message);
            path = null;
            ending = null;
        }
        if (isGone || path == null) CloseFile();
    }

    void CloseFile()
    {
        // A failed write has been reported, and closing may try it again.
        try { if (file != null) file.Dispose(); }
        catch (IOException) { }
        file = null;
    }

    /// <summary>
    /// Named values: numbers, flags, text, enums, vectors, and collections or dictionaries of these.
    /// The getters read a person's action and a clone's alike. A name may be a path, such as "look.yaw".
    /// </summary>
    public sealed class Record : Dictionary<string, object>
    {
        /// <summary>Null if there is none, as when a control picks no thing.</summary>
        public object Get(string name)
        {
            object value;
            if (TryGetValue(name, out value)) return ToPlain(value, name, 0);
            int dot = name.IndexOf('.');
            Record part = dot < 0 ? null : Get(name.Substring(0, dot)) as Record;
            return part == null ? null : part.Get(name.Substring(dot + 1));
        }

        public float GetFloat(string name) { return Convert.ToSingle(Get(name), Invariant); }

        public int GetInt(string name) { return Convert.ToInt32(Get(name), Invariant); }

        public long GetLong(string name) { return Convert.ToInt64(Get(name), Invariant); }

        public bool GetBool(string name) { return GetFloat(name) != 0; }

        /// <summary>A word, or the name of an enum's value.</summary>
        public string GetString(string name)
        {
            object value = Get(name);
            return value == null ? null : ToText(value);
        }

        public Vector2 GetVector2(string name) { return new Vector2(GetFloat(name + ".x"), GetFloat(name + ".y")); }

        public Vector3 GetVector3(string name) { return new Vector3(GetFloat(name + ".x"), GetFloat(name + ".y"), GetFloat(name + ".z")); }

        /// <summary>Whether a key, such as KeyCode.W or "fire", is in a collection of those held.</summary>
        public bool IsHeld(string name, object key)
        {
            var keys = Get(name) as List<object>;
            return keys != null && keys.Exists(held => ToText(held) == ToText(key));
        }
    }

    static string ToText(object value) { return Convert.ToString(value, Invariant); }

    static Record ToRecord(Fields fields)
    {
        if (fields == null) return null;
        var record = new Record();
        foreach (var field in fields) record[field.Key] = ToPlain(field.Value, field.Key, 1);
        return record;
    }

    // A copy that JSON can hold. The clone is given the same, so it sees in play what it saw in the log.
    static object ToPlain(object value, string name, int depth)
    {
        if (depth > Deepest) throw new ArgumentException("\"" + name + "\" is nested too deeply. Does it hold itself?");
        if (value == null || value is string || value is bool) return value;
        if (value is Enum || value is char) return value.ToString();
        if (value is float) return float.IsNaN((float)value) || float.IsInfinity((float)value) ? null : value;
        if (value is double) return double.IsNaN((double)value) || double.IsInfinity((double)value) ? null : value;
        if (value is int || value is long || value is short || value is sbyte || value is decimal) return value;
        if (value is uint || value is ulong || value is ushort || value is byte) return value;
        if (value is Vector2) return NameAxes(((Vector2)value).x, ((Vector2)value).y);
        if (value is Vector3) return NameAxes(((Vector3)value).x, ((Vector3)value).y, ((Vector3)value).z);
        if (value is Vector2Int) return NameAxes(((Vector2Int)value).x, ((Vector2Int)value).y);
        if (value is Vector3Int) return NameAxes(((Vector3Int)value).x, ((Vector3Int)value).y, ((Vector3Int)value).z);
        if (value is IDictionary)
        {
            var record = new Record();
            foreach (DictionaryEntry field in (IDictionary)value) record[ToText(field.Key)] = ToPlain(field.Value, ToText(field.Key), depth + 1);
            return record;
        }
        // A Transform would pass for the list of its children.
        if (!(value is IEnumerable) || value is UnityEngine.Object)
            throw new ArgumentException(
                "\"" + name + "\" cannot be recorded. Give a number, a flag, text, an enum or a vector, or a collection or a dictionary of these.");
        var items = new List<object>();
        foreach (object item in (IEnumerable)value) items.Add(ToPlain(item, name, depth + 1));
        return items;
    }

    static Record NameAxes(params object[] parts)
    {
        var record = new Record();
        for (int i = 0; i < parts.Length; i++) record["xyz".Substring(i, 1)] = ToPlain(parts[i], "", 0);
        return record;
    }

    static void AppendFields(StringBuilder text, Record record)
    {
        string comma = "";
        foreach (var field in record)
        {
            AppendText(text.Append(comma), field.Key);
            AppendJson(text.Append(':'), field.Value);
            comma = ",";
        }
    }

    static void AppendJson(StringBuilder text, object value)
    {
        if (value is Record)
        {
            AppendFields(text.Append('{'), (Record)value);
            text.Append('}');
        }
        else if (value is List<object>)
        {
            var items = (List<object>)value;
            text.Append('[');
            for (int i = 0; i < items.Count; i++) AppendJson(text.Append(i > 0 ? "," : ""), items[i]);
            text.Append(']');
        }
        // Rewards may add up to infinity.
        else if (ToPlain(value, "", 0) == null) text.Append("null");
        else if (value is string) AppendText(text, (string)value);
        else if (value is bool) text.Append((bool)value ? "true" : "false");
        else text.Append(((IFormattable)value).ToString(value is float || value is double ? "R" : null, Invariant));
    }

    static void AppendText(StringBuilder text, string value)
    {
        text.Append('"');
        foreach (char letter in value)
        {
            if (letter == '"' || letter == '\\') text.Append('\\').Append(letter);
            else if (char.IsControl(letter) || letter == '\u2028' || letter == '\u2029') text.Append("\\u").Append(((int)letter).ToString("x4", Invariant));
            else text.Append(letter);
        }
        text.Append('"');
    }
}
