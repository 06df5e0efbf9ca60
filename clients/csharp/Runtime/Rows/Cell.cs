#nullable enable
using System;
using System.Globalization;

namespace Aif
{
    /// <summary>
    /// One value of a row: a number, a truth value, a category's text, or nothing. The default is empty.
    /// </summary>
    public readonly struct Cell : IEquatable<Cell>
    {
        /// <summary>The sidecar refuses a larger number, and the networks cannot compute with one.</summary>
        private const double MaxNumber = 1e38;
        private const long MaxSafeInteger = (1L << 53) - 1;

        private readonly double _number;
        private readonly string? _text;
        private readonly Kind _kind;

        private Cell(Kind kind, double number, string? text = null)
        {
            _kind = Math.Abs(number) <= MaxNumber ? kind : Kind.Empty;
            _number = number;
            _text = text;
        }

        private enum Kind : byte { Empty, Double, Single, Truth, Text }

        /// <summary>Whether nothing is known.</summary>
        public bool IsEmpty => _kind == Kind.Empty;

        /// <summary>Whether the cell holds text.</summary>
        public bool IsText => _kind == Kind.Text;

        /// <summary>The number, with 1 for true and 0 for false. It is NaN for text and for an empty cell.</summary>
        public double Number => IsEmpty || IsText ? double.NaN : _number;

        /// <summary>NaN and infinity give an empty cell.</summary>
        public static implicit operator Cell(double number) => new(Kind.Double, number);

        /// <summary>A float is written with only the digits that a float needs.</summary>
        public static implicit operator Cell(float number) => new(Kind.Single, number);

        /// <summary>A whole number.</summary>
        public static implicit operator Cell(int number) => new(Kind.Double, number);

        /// <summary>A whole number. One that a double would round becomes text, which only a category takes.</summary>
        public static implicit operator Cell(long number) => number is >= -MaxSafeInteger and <= MaxSafeInteger
            ? new Cell(Kind.Double, number)
            : new Cell(Kind.Text, 0, number.ToString(CultureInfo.InvariantCulture));

        /// <summary>A whole number. Without this, the compiler would round it to a float.</summary>
        public static implicit operator Cell(ulong number) =>
            number <= long.MaxValue ? (Cell)(long)number : (Cell)number.ToString(CultureInfo.InvariantCulture);

        /// <summary>A whole number.</summary>
        public static implicit operator Cell(uint number) => (long)number;

        /// <summary>A whole number. Without this, a byte or a ushort would fit both int and uint.</summary>
        public static implicit operator Cell(ushort number) => (int)number;

        /// <summary>A truth value, as for a digital input.</summary>
        public static implicit operator Cell(bool truth) => new(Kind.Truth, truth ? 1 : 0);

        /// <summary>A category's text. Null and blank text give an empty cell.</summary>
        public static implicit operator Cell(string? text) =>
            string.IsNullOrWhiteSpace(text) ? default : new Cell(Kind.Text, 0, text);

        /// <summary>Whether both hold the same number or exactly the same text, or both are empty.</summary>
        public static bool operator ==(Cell left, Cell right) => left.Equals(right);

        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Cell left, Cell right) => !left.Equals(right);

        /// <inheritdoc/>
        public bool Equals(Cell other) => Number.Equals(other.Number) && _text == other._text;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Cell other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() =>
            _text == null ? Number.GetHashCode() : StringComparer.Ordinal.GetHashCode(_text);

        /// <summary>The value as text, in the invariant culture. An empty cell gives "".</summary>
        public override string ToString() => _kind switch
        {
            Kind.Double => NumberText.Of(_number),
            Kind.Single => NumberText.Of((float)_number),
            Kind.Truth => _number == 0 ? "false" : "true",
            _ => _text ?? "",
        };

        internal Cell WithoutTruth() => _kind == Kind.Truth ? new Cell(Kind.Double, _number) : this;

        internal static Cell FromJson(object? value) => value switch
        {
            double number => (Cell)number,
            bool truth => (Cell)truth,
            _ => (Cell)(value as string),
        };
    }
}
