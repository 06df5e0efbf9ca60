#nullable enable
using System;
using System.Collections;
using System.Globalization;
using System.Text;

namespace Aif
{
    /// <summary>Writes JSON in ASCII, so that its length is its size in bytes.</summary>
    internal static class JsonWriter
    {
        /// <summary>
        /// Takes what the parser gives, and also integers, cells, ids and any list. A null field is kept.
        /// </summary>
        public static string Write(object? value)
        {
            var json = new StringBuilder();
            Append(json, value);
            return json.ToString();
        }

        private static StringBuilder Append(StringBuilder json, object? value) => value switch
        {
            null => json.Append("null"),
            bool truth => json.Append(truth ? "true" : "false"),
            int or long => json.Append(Convert.ToString(value, CultureInfo.InvariantCulture)),
            double number =>
                json.Append(double.IsNaN(number) || double.IsInfinity(number) ? "null" : NumberText.Of(number)),
            string or PlayerId or Cell { IsText: true } => AppendString(json, value.ToString()!),
            Cell cell => json.Append(cell.IsEmpty ? "null" : cell.ToString()),
            JsonObject fields => AppendObject(json, fields),
            IEnumerable items => AppendArray(json, items),
            _ => throw new ArgumentException($"JSON has no {value.GetType()}.", nameof(value)),
        };

        private static StringBuilder AppendObject(StringBuilder json, JsonObject fields)
        {
            int start = json.Append('{').Length;
            foreach (string name in fields.Names)
            {
                if (json.Length > start) json.Append(',');
                Append(AppendString(json, name).Append(':'), fields[name]);
            }
            return json.Append('}');
        }

        private static StringBuilder AppendArray(StringBuilder json, IEnumerable items)
        {
            int start = json.Append('[').Length;
            foreach (object? item in items)
            {
                if (json.Length > start) json.Append(',');
                Append(json, item);
            }
            return json.Append(']');
        }

        private static StringBuilder AppendString(StringBuilder json, string text)
        {
            json.Append('"');
            foreach (char character in text)
            {
                if (character is '"' or '\\') json.Append('\\').Append(character);
                else if (character is >= ' ' and <= '~') json.Append(character);
                else json.Append("\\u").Append(((int)character).ToString("x4", CultureInfo.InvariantCulture));
            }
            return json.Append('"');
        }
    }
}
