// Simulated players gather coins. With CLONES, they leave after a few steps and their clones play on.

using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Threading;
using UnityEngine;
using Record = PlayalikeSeat.Record;

static class Game
{
    enum Stance { Walk, Sneak }

    static readonly System.Random dice = new System.Random(1);

    static void Main(string[] arguments)
    {
        var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
        culture.NumberFormat.NumberDecimalSeparator = ",";
        culture.NumberFormat.NegativeSign = "\u2212";
        Thread.CurrentThread.CurrentCulture = culture;
        Application.persistentDataPath = arguments[0];
        if (arguments[1] == "mishaps") { SufferMishaps(); return; }
        foreach (bool isKeen in new[] { true, false })
            Console.WriteLine(Enumerable.Range(1, int.Parse(arguments[1])).Sum(match => Play(match, isKeen)));
    }

    static float Spread() { return (float)dice.NextDouble() * 10 - 5; }

    static int Play(int match, bool isKeen)
    {
        var seat = new PlayalikeSeat { Kind = "simulated" };
        int present = 150, score = 0;
#if CLONES
        seat.Clones = Rivals.Join;
        present = 5;
#endif
        string player = isKeen ? "keen \"é\\😀" : "idle";
        seat.Begin("../" + player + match, player, 0, new Record { { "map", match % 2 == 0 ? "docks" : "mill" } }, match);
        var at = new Vector2(0, 0);
        var coins = new Dictionary<int, Vector2>();
        for (int step = 0; step < 150; step++)
        {
            if (coins.Count == 0 || (coins.Count < 4 && dice.Next(6) == 0)) coins[1000 + step] = new Vector2(Spread(), Spread());
            Func<Vector2, float> distance = to => (float)Math.Sqrt(Math.Pow(to.x - at.x, 2) + Math.Pow(to.y - at.y, 2));
            var goal = coins.OrderBy(coin => distance(coin.Value)).First();
            float pace = (isKeen ? 1 : 0.3f) / Math.Max(distance(goal.Value), 1);
            var keys = new HashSet<KeyCode>();
            if (isKeen) keys.Add(KeyCode.W);
            if (dice.Next(3) == 0) keys.Add(KeyCode.Space);
            bool maySneak = step % 5 > 0;
            var input = new Record {
                { "stick", new Vector2((goal.Value.x - at.x) * pace, (goal.Value.y - at.y) * pace) },
                { "keys", keys }, { "target", goal.Key }, { "stance", !isKeen && maySneak ? Stance.Sneak : Stance.Walk },
            };
            var seen = new Record { { "pos", at }, { "coins", coins.Select(coin => new Record { { "id", coin.Key }, { "pos", coin.Value } }) } };
            var legal = new Record { { "stance", maySneak ? new[] { Stance.Walk, Stance.Sneak } : new[] { Stance.Walk } } };
            Record action = seat.Decide(seen, step < present ? input : null, legal);
            if (!maySneak && action.GetString("stance") != "Walk") throw new Exception("That is not legal.");
            if (action.IsHeld("keys", KeyCode.LeftShift)) throw new Exception("Nobody holds that.");
            at = new Vector2(at.x + action.GetVector2("stick").x / 2, at.y + action.GetVector2("stick").y / 2);
            int found = coins.Keys.ToArray().Count(id => distance(coins[id]) < 0.6f && coins.Remove(id));
            seat.Outcome(found);
            score += found;
        }
        seat.SendMessage("OnDestroy");
        return score;
    }

    static void SufferMishaps()
    {
        const string odd = "../CON:*\"\\\n\u2028é😀";
        var seat = new PlayalikeSeat { Kind = "simulated" };
        var jump = new Record { { "jump", true } };
        seat.Begin(odd, odd + "\ud800");
        if (seat.Decide(jump) != null) throw new Exception("There is no clone.");
        seat.Decide(new Record { { odd, new Vector3(-1.5f, float.NaN, 1e20f) }, { "far", double.PositiveInfinity }, { "id", -7000000003 } }, jump);
        seat.Outcome(0.5f, new Record { { "said", "a long remark" }, { "hit", true } });
        seat.SendMessage("OnApplicationPause", true);
        seat.SendMessage("OnApplicationPause", false);
        seat.Outcome(0.25f, new Record { { "said", "no" } });
        try { seat.Decide(new Record { { "boss", new UnityEngine.Object() } }, jump); }
        catch (ArgumentException error) { Console.WriteLine(error.Message); }
        seat.Decide(null, jump);
        seat.SendMessage("OnApplicationQuit");
        seat.SendMessage("OnDestroy");
        seat.Outcome(-2);

        var blocked = new PlayalikeSeat { Folder = "game.exe" };
        blocked.Begin("blocked", "ana");
        for (int i = 0; i < 2; i++) { blocked.Decide(null, jump); blocked.Outcome(1); }

        var killed = new PlayalikeSeat { Folder = "killed", Kind = "simulated" };
        killed.Begin("killed", "ana");
        killed.Decide(null, jump);
        killed.Outcome(3);
    }
}
