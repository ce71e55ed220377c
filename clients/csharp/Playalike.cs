// One match on `playalike serve`. It needs Json.NET, which Unity has as com.unity.nuget.newtonsoft-json.

using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Net.WebSockets;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;

namespace Playalike
{
    /// <summary>
    /// A seat in one tick. Each part is a dictionary or a JObject. Anything else that Json.NET writes as an
    /// object also works, but is read by reflection, and IL2CPP may strip its members.
    /// </summary>
    public sealed class Seat
    {
        public object Observation, Legal, After;
        /// <summary>Null if no input came from the person.</summary>
        public object Action;
        public double? Reward;
    }

    public sealed class Decision
    {
        public JObject Action;
        /// <summary>Null for the person's own action, or else what stood in.</summary>
        public string By;
    }

    /// <summary>Times are in seconds.</summary>
    public sealed class Options
    {
        public double Deadline = 0.5, Steady = 1, Timeout = 0.1;
        public string Token;
        public object Setup, Spec;
        public string[] Kinds;
        /// <summary>Hears each new warning, on the thread that next calls Tick or Close. In Unity, set it to Debug.LogWarning.</summary>
        public Action<string> Warn = Console.Error.WriteLine;
    }

    static class Json
    {
        /// <summary>A copy. Tokens, primitives, strings, dictionaries, arrays and lists need no reflection.</summary>
        public static JToken From(object value)
        {
            if (value is JToken) return ((JToken)value).DeepClone();
            if (value == null || value is string || value is decimal || value.GetType().IsPrimitive) return new JValue(value);
            if (value is IDictionary)
            {
                var fields = new JObject();
                foreach (DictionaryEntry field in (IDictionary)value)
                    fields[Convert.ToString(field.Key, CultureInfo.InvariantCulture)] = From(field.Value);
                return fields;
            }
            // Json.NET has its own forms for bytes and for arrays of several dimensions.
            var isList = value is IList && !(value is byte[]) && !((value as Array)?.Rank > 1);
            return isList ? new JArray(((IList)value).Cast<object>().Select(From)) : JToken.FromObject(value);
        }

        /// <summary>Empty for null.</summary>
        public static JObject Fields(object value) => value == null ? new JObject() : (JObject)From(value);
    }

    /// <summary>A seat is lost after the deadline with no input, and won back by a spell with no such gap.</summary>
    sealed class Presence
    {
        const double LongestWait = 8, Calm = 10;
        double heardAt = double.PositiveInfinity, returnedAt = double.NegativeInfinity, wait;
        double? steadySince;
        public bool IsAway;
        public JObject Last;

        /// <summary>The seat has nothing to decide. Its deadline starts when it next has.</summary>
        public void Rest() => heardAt = double.PositiveInfinity;

        public void Note(bool hasInput, double now, Options options)
        {
            heardAt = Math.Min(heardAt, now);
            if (hasInput)
            {
                heardAt = now;
                steadySince = steadySince ?? now;
                if (IsAway && now - steadySince >= wait) { IsAway = false; returnedAt = now; }
            }
            else if (now - heardAt >= options.Deadline)
            {
                // A line that flaps has to be steady for longer each time.
                var doubled = Math.Min(2 * wait, LongestWait * options.Steady);
                if (!IsAway) wait = now - returnedAt < Calm ? doubled : options.Steady;
                IsAway = true;
                steadySince = null;
            }
        }
    }

    /// <summary>One connection. Replies come in the order of the messages.</summary>
    sealed class Line
    {
        readonly ClientWebSocket socket = new ClientWebSocket();
        readonly ConcurrentQueue<TaskCompletionSource<JObject>> waiting = new ConcurrentQueue<TaskCompletionSource<JObject>>();
        public readonly Stopwatch Silence = Stopwatch.StartNew();
        Task sending = Task.FromResult(0);
        public Task Ended;

        public async Task Connect(Uri uri, double seconds)
        {
            using (var limit = new CancellationTokenSource(TimeSpan.FromSeconds(seconds)))
                await socket.ConnectAsync(uri, limit.Token).ConfigureAwait(false);
            Ended = Task.Run(Listen);
        }

        /// <summary>Null if no reply comes in time.</summary>
        public async Task<JObject> Ask(JObject message, double seconds)
        {
            var reply = new TaskCompletionSource<JObject>(TaskCreationOptions.RunContinuationsAsynchronously);
            var bytes = new ArraySegment<byte>(Encoding.UTF8.GetBytes(message.ToString(Formatting.None)));
            if (waiting.IsEmpty) Silence.Restart();
            waiting.Enqueue(reply);
            sending = sending.ContinueWith(_ => socket.SendAsync(bytes, WebSocketMessageType.Text, true, CancellationToken.None)).Unwrap();
            await Task.WhenAny(reply.Task, Ended, Task.Delay(TimeSpan.FromSeconds(seconds))).ConfigureAwait(false);
            if (!reply.Task.IsCompleted) return null;
            if ((string)reply.Task.Result["type"] == "error") throw new InvalidOperationException((string)reply.Task.Result["message"]);
            return reply.Task.Result;
        }

        public void Drop() => socket.Abort();

        async Task Listen()
        {
            var buffer = new byte[8192];
            var text = new MemoryStream();
            try
            {
                while (true)
                {
                    var part = await socket.ReceiveAsync(new ArraySegment<byte>(buffer), CancellationToken.None).ConfigureAwait(false);
                    if (part.MessageType == WebSocketMessageType.Close) return;
                    text.Write(buffer, 0, part.Count);
                    if (!part.EndOfMessage) continue;
                    Silence.Restart();
                    TaskCompletionSource<JObject> reply;
                    if (waiting.TryDequeue(out reply)) reply.SetResult(JObject.Parse(Encoding.UTF8.GetString(text.ToArray())));
                    text.SetLength(0);
                }
            }
            catch (Exception error) when (Match.IsLoss(error)) { }
        }
    }

    /// <summary>Await each tick before the next. A lost connection is made again in the background.</summary>
    public sealed class Match
    {
        const double Patience = 10, FirstRetry = 0.1, LongestRetry = 2;
        readonly Stopwatch clock = Stopwatch.StartNew();
        Uri uri;
        JObject opening;
        Options options;
        Presence[] presences;
        volatile Line line;
        volatile bool hasEnded;
        int step;
        /// <summary>The step since which no reply has come in time.</summary>
        int? late;
        string warning, shownWarning;

        public static async Task<Match> Open(string address, string name, string game, string[] players, Options options = null)
        {
            var o = options ?? new Options();
            var match = new Match
            {
                uri = new Uri(Regex.Replace(Regex.Replace(address, "^http", "ws"), "/(v1/matches)?$", "") + "/v1/matches"),
                opening = new JObject
                {
                    ["type"] = "open", ["match"] = name, ["game"] = game, ["players"] = Json.From(players), ["token"] = Json.From(o.Token),
                    ["setup"] = Json.From(o.Setup), ["kinds"] = Json.From(o.Kinds), ["spec"] = Json.From(o.Spec),
                },
                options = o,
                presences = players.Select(_ => new Presence()).ToArray(),
            };
            await match.Connect().ConfigureAwait(false);
            match.opening["resume"] = true;
            var keeping = Task.Run(match.KeepConnected);
            return match;
        }

        /// <summary>A null seat has nothing to decide. Deadlines go by the time in the match, if it is given.</summary>
        public async Task<Decision[]> Tick(Seat[] seats, double? time = null, int? round = null)
        {
            ShowWarning();
            var asked = seats.Select((seat, n) => Entry(seat, presences[n], time ?? clock.Elapsed.TotalSeconds)).ToArray();
            var message = Message("tick", asked);
            message["step"] = step++;
            message["time"] = Json.From(time);
            message["round"] = Json.From(round);
            var current = line;
            var reply = current == null ? null : await current.Ask(message, options.Timeout).ConfigureAwait(false);
            late = reply != null ? (int?)null : late ?? (int)message["step"];
            if (reply == null && current?.Silence.Elapsed.TotalSeconds > Patience) current.Drop();
            warning = (string)reply?["warning"] ?? warning;
            return asked.Select((seat, n) =>
            {
                if (seat?["observation"] == null) return null;
                var decided = seat["action"] != null ? seat : reply?["seats"][n] as JObject;
                presences[n].Last = decided == null ? presences[n].Last : (JObject)decided["action"].DeepClone();
                return new Decision { Action = presences[n].Last, By = decided == null ? "repeat" : (string)decided["by"] };
            }).ToArray();
        }

        /// <summary>Ends once the match is safely on disk. The seats may give the last step's After and Reward.</summary>
        public async Task Close(Seat[] seats = null)
        {
            ShowWarning();
            var message = Message("close", seats?.Select(News).ToArray());
            JObject reply = null;
            for (var waited = Stopwatch.StartNew(); reply == null && waited.Elapsed.TotalSeconds < Patience;)
            {
                var current = line;
                if (current != null) reply = await current.Ask(message, Patience).ConfigureAwait(false);
                if (reply == null) await Task.Delay(TimeSpan.FromSeconds(FirstRetry)).ConfigureAwait(false);
            }
            hasEnded = true;
            line?.Drop();
            if (reply == null) throw new TimeoutException("The service has not confirmed that the match is saved.");
            HasMore = (bool?)reply["more"] ?? false;
        }

        /// <summary>Once it is closed: whether `playalike tune` wants another match.</summary>
        public bool HasMore { get; private set; }

        internal static bool IsLoss(Exception error) =>
            error is WebSocketException || error is IOException || error is OperationCanceledException || error is InvalidOperationException;

        static JObject News(Seat seat) => seat == null ? null : new JObject { ["after"] = Json.From(seat.After), ["reward"] = Json.From(seat.Reward) };

        JObject Message(string type, JObject[] seats) =>
            new JObject { ["type"] = type, ["match"] = opening["match"], ["seats"] = Json.From(seats), ["late"] = Json.From(late) };

        /// <summary>Call it before any await: replies arrive on the thread pool, where Unity's objects are out of bounds.</summary>
        void ShowWarning()
        {
            if (warning != shownWarning) options.Warn(shownWarning = warning);
        }

        JObject Entry(Seat seat, Presence presence, double now)
        {
            var entry = News(seat);
            if (seat == null || (seat.Observation == null && seat.Action == null)) { presence.Rest(); return entry; }
            var action = Json.Fields(seat.Action);
            presence.Note(action.Count > 0, now, options);
            entry["observation"] = Json.Fields(seat.Observation);
            var legal = Json.Fields(seat.Legal);
            if (legal.Count > 0) entry["legal"] = legal;
            if (presence.IsAway) return entry;
            if (action.Count > 0) entry["action"] = action;
            else if (presence.Last != null && legal.Properties().All(p => p.Value.Any(v => JToken.DeepEquals(v, presence.Last[p.Name]))))
            {
                entry["action"] = presence.Last;
                entry["by"] = "repeat";
            }
            return entry;
        }

        async Task Connect()
        {
            var fresh = new Line();
            try
            {
                await fresh.Connect(uri, Patience).ConfigureAwait(false);
                if (await fresh.Ask(opening, Patience).ConfigureAwait(false) == null) throw new IOException("No service answers at " + uri);
                line = fresh;
            }
            finally { if (line != fresh) fresh.Drop(); }
        }

        async Task KeepConnected()
        {
            for (var wait = FirstRetry; !hasEnded; wait = Math.Min(2 * wait, LongestRetry))
            {
                if (line != null) { await line.Ended.ConfigureAwait(false); line = null; wait = FirstRetry; }
                await Task.Delay(TimeSpan.FromSeconds(wait)).ConfigureAwait(false);
                try { if (!hasEnded) await Connect().ConfigureAwait(false); }
                catch (Exception error) when (IsLoss(error)) { }
            }
        }
    }
}
