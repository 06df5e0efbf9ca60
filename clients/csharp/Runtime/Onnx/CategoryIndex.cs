#nullable enable
using System;
using System.Collections.Generic;

namespace Aif
{
    /// <summary>
    /// Numbers the values of one category column. A value that the model does not know gets the next index.
    /// </summary>
    internal sealed class CategoryIndex
    {
        /// <summary>Later values share one index, so a column of ids cannot fill the memory.</summary>
        private const int MaxValues = 1 << 16;
        /// <summary>A longer number is compared as text, since a double would round it.</summary>
        private const double MaxSafeInteger = (1L << 53) - 1;

        private readonly List<Cell> _values = new();
        private readonly Dictionary<double, int> _byNumber = new();
        private readonly Dictionary<string, int> _byKey = new(StringComparer.Ordinal);
        /// <summary>A cache by the exact value, so that a spelling allocates only the first time.</summary>
        private readonly Dictionary<Cell, int> _bySpelling = new();

        public CategoryIndex(string[] known)
        {
            foreach (string text in known)
            {
                string key = TextKey.Of(text);
                if (TryNumber(key, out double number)) _byNumber[number] = _values.Count;
                else _byKey[key] = _values.Count;
                _values.Add(NumberOrText(text));
            }
        }

        public Cell ValueAt(double index) => index >= 0 && index < _values.Count ? _values[(int)index] : default;

        /// <summary>Takes a cell that is not empty.</summary>
        public int IndexOf(Cell cell)
        {
            if (_bySpelling.TryGetValue(cell, out int index)) return index;
            // A number goes by its text too, since 0.1f was recorded as 0.1.
            string key = TextKey.Of(cell.ToString());
            index = TryNumber(key, out double number) ? IndexIn(_byNumber, number, cell) : IndexIn(_byKey, key, cell);
            if (_bySpelling.Count < MaxValues) _bySpelling[cell] = index;
            return index;
        }

        private static Cell NumberOrText(string text) => TryNumber(text, out double number) ? (Cell)number : (Cell)text;

        private static bool TryNumber(string key, out double number)
        {
            bool isNumber = NumberText.TryParse(key switch { "true" => "1", "false" => "0", _ => key }, out number);
            // Adding 0 turns -0 into 0.
            number += 0.0;
            return isNumber && Math.Abs(number) <= MaxSafeInteger;
        }

        private int IndexIn<TKey>(Dictionary<TKey, int> indexes, TKey key, Cell cell) where TKey : notnull
        {
            if (indexes.TryGetValue(key, out int index)) return index;
            if (_values.Count >= MaxValues) return MaxValues;
            _values.Add(cell);
            return indexes[key] = _values.Count - 1;
        }
    }
}
