#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Aif
{
    /// <summary>
    /// Parses JSON into null, bool, double, string, a list of these, or a <see cref="JsonObject"/>. It uses no
    /// reflection, so code stripping cannot break it.
    /// </summary>
    internal sealed class JsonParser
    {
        /// <summary>A stack overflow cannot be caught, so nesting is limited.</summary>
        private const int MaxDepth = 64;

        private readonly string _text;
        private int _at;

        private JsonParser(string text) => _text = text;

        private char Next => _at < _text.Length ? _text[_at] : '\0';

        /// <exception cref="FormatException">The text is not JSON.</exception>
        public static object? Parse(string text)
        {
            var parser = new JsonParser(text);
            object? value = parser.ReadValue(0);
            parser.SkipWhitespace();
            return parser._at == text.Length ? value : throw parser.Expected("the end of the text");
        }

        private object? ReadValue(int depth)
        {
            if (depth > MaxDepth) throw Expected("less nesting");
            SkipWhitespace();
            return Next switch
            {
                '{' => ReadObject(depth),
                '[' => ReadArray(depth),
                '"' => ReadString(),
                't' => ReadWord("true", true),
                'f' => ReadWord("false", false),
                'n' => ReadWord("null", null),
                _ => ReadNumber(),
            };
        }

        private JsonObject ReadObject(int depth)
        {
            var fields = new JsonObject();
            _at++;
            if (TakeToken('}')) return fields;
            do
            {
                string name = ReadString();
                if (!TakeToken(':')) throw Expected("a colon");
                fields[name] = ReadValue(depth + 1);
            } while (TakeToken(','));
            return TakeToken('}') ? fields : throw Expected("a comma or }");
        }

        private List<object?> ReadArray(int depth)
        {
            var items = new List<object?>();
            _at++;
            if (TakeToken(']')) return items;
            do items.Add(ReadValue(depth + 1));
            while (TakeToken(','));
            return TakeToken(']') ? items : throw Expected("a comma or ]");
        }

        private string ReadString()
        {
            if (!TakeToken('"')) throw Expected("text in double quotes");
            StringBuilder? unescaped = null;
            int start = _at;
            while (Next != '"')
            {
                if (Next < ' ') throw Expected("a closing quote");
                if (_text[_at++] != '\\') continue;
                unescaped ??= new StringBuilder();
                unescaped.Append(_text, start, _at - 1 - start).Append(ReadEscape());
                start = _at;
            }
            string rest = _text.Substring(start, _at++ - start);
            return unescaped == null ? rest : unescaped.Append(rest).ToString();
        }

        private char ReadEscape()
        {
            int index = "\"\\/bfnrt".IndexOf(Next);
            if (index >= 0)
            {
                _at++;
                return "\"\\/\b\f\n\r\t"[index];
            }
            if (!Take('u')) throw Expected("an escape such as \\n");
            int code = 0;
            for (int digit = 0; digit < 4; digit++, _at++)
                code = (16 * code) + (Uri.IsHexDigit(Next) ? Uri.FromHex(Next) : throw Expected("a hexadecimal digit"));
            return (char)code;
        }

        private object? ReadWord(string word, object? value)
        {
            if (string.CompareOrdinal(_text, _at, word, 0, word.Length) != 0) throw Expected("a value");
            _at += word.Length;
            return value;
        }

        private double ReadNumber()
        {
            int start = _at;
            bool isNegative = Take('-');
            if (!Take('0')) SkipDigits(isNegative ? "a digit" : "a value");
            if (Take('.')) SkipDigits("a digit");
            if (Take('e') || Take('E'))
            {
                if (!Take('+')) Take('-');
                SkipDigits("a digit");
            }
            string digits = _text.Substring(start, _at - start);
            if (double.TryParse(digits, NumberStyles.Float, CultureInfo.InvariantCulture, out double number))
                return number;
            // Mono refuses a number that overflows.
            return isNegative ? double.NegativeInfinity : double.PositiveInfinity;
        }

        private void SkipDigits(string expected)
        {
            int start = _at;
            while (Next is >= '0' and <= '9') _at++;
            if (_at == start) throw Expected(expected);
        }

        private void SkipWhitespace()
        {
            while (Next is ' ' or '\t' or '\n' or '\r') _at++;
        }

        private bool TakeToken(char token)
        {
            SkipWhitespace();
            return Take(token);
        }

        private bool Take(char character)
        {
            if (Next != character) return false;
            _at++;
            return true;
        }

        private FormatException Expected(string what)
        {
            string[] lines = _text.Substring(0, _at).Split('\n');
            int column = lines[lines.Length - 1].Length + 1;
            return new FormatException($"line {lines.Length}, column {column}: expected {what}.");
        }
    }
}
