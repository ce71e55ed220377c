// As much of Unity as the component uses.

using System;
using System.Reflection;

namespace UnityEngine
{
    public class Object { }

    public class MonoBehaviour : Object
    {
        /// <summary>Unity calls a script's private methods by name.</summary>
        public void SendMessage(string name, params object[] arguments)
        {
            GetType().GetMethod(name, BindingFlags.Instance | BindingFlags.NonPublic).Invoke(this, arguments);
        }
    }

    public sealed class TooltipAttribute : Attribute { public TooltipAttribute(string text) { } }

    public static class Application { public static string persistentDataPath; }

    public static class Debug { public static void LogError(object message) { Console.WriteLine(message); } }

    public enum KeyCode { Space, LeftShift, W }

    public struct Vector2 { public float x, y; public Vector2(float x, float y) { this.x = x; this.y = y; } }

    public struct Vector3 { public float x, y, z; public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; } }

    public struct Vector2Int { public int x, y; }

    public struct Vector3Int { public int x, y, z; }
}
