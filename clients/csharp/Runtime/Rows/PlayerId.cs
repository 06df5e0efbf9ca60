#nullable enable
using System;
using System.Globalization;

namespace Aif
{
    /// <summary>
    /// A player's name or 64-bit number. 7 and "7" are the same player. An id is always sent and recorded as text, so
    /// none is rounded.
    /// </summary>
    public readonly struct PlayerId : IEquatable<PlayerId>
    {
        // A number is kept as one, so that converting it in every frame allocates nothing.
        private readonly string? _name;
        private readonly ulong _bits;
        private readonly bool _isNegative;

        private PlayerId(string? name, ulong bits, bool isNegative)
        {
            _name = name;
            _bits = bits;
            _isNegative = isNegative;
        }

        /// <summary>A number such as a Steam id.</summary>
        public static implicit operator PlayerId(ulong number) => new(null, number, false);

        /// <summary>A signed number.</summary>
        public static implicit operator PlayerId(long number) => new(null, unchecked((ulong)number), number < 0);

        /// <summary>A signed number.</summary>
        public static implicit operator PlayerId(int number) => (long)number;

        /// <summary>An unsigned number.</summary>
        public static implicit operator PlayerId(uint number) => (ulong)number;

        /// <summary>An unsigned number. Without this, a byte or a ushort would fit both int and uint.</summary>
        public static implicit operator PlayerId(ushort number) => (ulong)number;

        /// <summary>A name. Null is the empty name, which the sidecar refuses.</summary>
        public static implicit operator PlayerId(string name)
        {
            name ??= "";
            if (!IsPlainInteger(name)) return new PlayerId(name, 0, false);
            if (long.TryParse(name, NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture, out long signed))
                return signed;
            if (ulong.TryParse(name, NumberStyles.None, CultureInfo.InvariantCulture, out ulong unsigned))
                return unsigned;
            return new PlayerId(name, 0, false);
        }

        /// <summary>Whether both are the same player.</summary>
        public static bool operator ==(PlayerId left, PlayerId right) => left.Equals(right);

        /// <summary>Whether they are different players.</summary>
        public static bool operator !=(PlayerId left, PlayerId right) => !left.Equals(right);

        /// <inheritdoc/>
        public bool Equals(PlayerId other) =>
            _bits == other._bits && _isNegative == other._isNegative && _name == other._name;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is PlayerId other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() =>
            _name == null ? _bits.GetHashCode() : StringComparer.Ordinal.GetHashCode(_name);

        /// <summary>The name, or the number's digits.</summary>
        public override string ToString() => _name ?? (_isNegative
            ? unchecked((long)_bits).ToString(CultureInfo.InvariantCulture)
            : _bits.ToString(CultureInfo.InvariantCulture));

        /// <summary>The sidecar answers with a number if another server first sent the id as one.</summary>
        internal static PlayerId FromJson(object? id) => id switch
        {
            string name => (PlayerId)name,
            double number => (PlayerId)(long)number,
            _ => throw new FormatException("\"player\" must be text or a number."),
        };

        /// <summary>"007" and "-0" are names, since a number would be spelled differently.</summary>
        private static bool IsPlainInteger(string name)
        {
            int start = name.Length > 1 && name[0] == '-' ? 1 : 0;
            for (int at = start; at < name.Length; at++)
                if (name[at] is < '0' or > '9') return false;
            return name.Length == 1 || (name.Length > 1 && name[start] != '0');
        }
    }
}
