#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text;
using System.Text.RegularExpressions;

namespace Aif
{
    /// <summary>The CSV file of one match. It has no match column, so its unique name is that of the match.</summary>
    internal sealed class CsvFile : IDisposable
    {
        /// <summary>aif refuses a recording with a name or category of over 256 characters.</summary>
        private const int MaxTextLength = 200;

        private static readonly Regex Unprintable = new(@"[\p{Cc}\u2028\u2029]");
        private static readonly Regex Formula = new(@"^[=+\-@\uFF1D\uFF0B\uFF0D\uFF20]");
        private static readonly char[] NeedsQuotes = { '"', ',', ';', '|' };

        private readonly StreamWriter _writer;
        private readonly int _columnCount;
        private readonly bool _hasCorrected;
        private readonly Dictionary<PlayerId, string> _playerCells = new();
        private readonly Dictionary<string, int> _holdersByKey = new(StringComparer.Ordinal);

        public CsvFile(string folder, GameLayout layout)
        {
            string suffix = Guid.NewGuid().ToString("N").Substring(0, 8);
            string name = FormattableString.Invariant($"{DateTime.UtcNow:yyyyMMdd-HHmmss}-{suffix}.csv");
            var stream =
                new FileStream(Path.Combine(folder, name), FileMode.CreateNew, FileAccess.Write, FileShare.Read);
            // Unlike the default encoding, this one does not throw on half a surrogate pair.
            _writer = new StreamWriter(stream, new UTF8Encoding(false, false));
            _columnCount = layout.Columns.Count;
            var header = new List<string> { "player", "tick" };
            header.AddRange(layout.Columns.Select(column => column.Name));
            if (layout.Fields["corrected"] is string corrected) header.Add(corrected);
            _hasCorrected = header.Count > 2 + _columnCount;
            _writer.Write(string.Join(",", header.Select(Quote)) + "\n");
        }

        public void WriteRow(PlayerId player, long tick, bool isCorrected, List<Cell> cells, int start)
        {
            _writer.Write(PlayerCell(player));
            _writer.Write(',');
            _writer.Write(tick.ToString(CultureInfo.InvariantCulture));
            for (int at = start; at < start + _columnCount; at++)
            {
                _writer.Write(',');
                _writer.Write(cells[at].IsText ? Quote(Printable(cells[at].ToString())) : cells[at].ToString());
            }
            if (_hasCorrected) _writer.Write(isCorrected ? ",1" : ",0");
            _writer.Write('\n');
        }

        /// <summary>The id's next row is written under a new name.</summary>
        public void Leave(PlayerId player) => _playerCells.Remove(player);

        public void Flush() => _writer.Flush();

        public void Dispose() => _writer.Dispose();

        private static string Printable(string text) =>
            Unprintable.Replace(text.Substring(0, Math.Min(text.Length, MaxTextLength)), "\uFFFD")
                .Trim().Trim('\uFEFF');

        private static string Quote(string text)
        {
            // A leading space keeps a spreadsheet from running the text as a formula, and aif trims it off.
            bool isFormula = Formula.IsMatch(text) && !NumberText.TryParse(text, out _);
            if (!isFormula && text.IndexOfAny(NeedsQuotes) < 0) return text;
            return (isFormula ? "\" " : "\"") + text.Replace("\"", "\"\"") + "\"";
        }

        /// <summary>
        /// aif refuses names that differ only in case, so the second "ann" of any spelling becomes "ann#2".
        /// </summary>
        private string PlayerCell(PlayerId player)
        {
            if (_playerCells.TryGetValue(player, out string? cell)) return cell;
            string stem = Printable(player.ToString());
            if (string.IsNullOrWhiteSpace(stem)) stem = "unnamed";
            string stemKey = TextKey.Of(stem), name = stem;
            _holdersByKey.TryGetValue(stemKey, out int holders);
            while (_holdersByKey.ContainsKey(TextKey.Of(name)))
                name = FormattableString.Invariant($"{stem}#{++holders}");
            _holdersByKey[TextKey.Of(name)] = 1;
            _holdersByKey[stemKey] = Math.Max(1, holders);
            return _playerCells[player] = Quote(name);
        }
    }
}
