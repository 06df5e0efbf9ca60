#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Aif
{
    /// <summary>
    /// A JSON object that keeps its fields in order. A field of the wrong type throws a FormatException.
    /// </summary>
    internal sealed class JsonObject
    {
        private readonly Dictionary<string, object?> _values = new(StringComparer.Ordinal);

        public List<string> Names { get; } = new();

        /// <summary>An absent field reads as null.</summary>
        public object? this[string name]
        {
            get => _values.TryGetValue(name, out object? value) ? value : null;
            set
            {
                if (!_values.ContainsKey(name)) Names.Add(name);
                _values[name] = value;
            }
        }

        /// <summary>Parses a document, which may begin with a byte order mark.</summary>
        public static JsonObject Parse(string text) =>
            JsonParser.Parse(text.TrimStart('\uFEFF')) as JsonObject
                ?? throw new FormatException("expected a JSON object.");

        public string Text(string name) => this[name] as string ?? throw Mistyped(name, "text");

        public double Number(string name) => this[name] as double? ?? throw Mistyped(name, "a number");

        public JsonObject Object(string name) => this[name] as JsonObject ?? throw Mistyped(name, "an object");

        /// <summary>An absent list is empty.</summary>
        public T[] List<T>(string name) => this[name] switch
        {
            null => Array.Empty<T>(),
            List<object?> items when items.All(item => item is T) => items.Select(item => (T)item!).ToArray(),
            _ => throw Mistyped(name, "a list of the documented type"),
        };

        private static FormatException Mistyped(string name, string type) => new($"\"{name}\" must be {type}.");
    }
}
