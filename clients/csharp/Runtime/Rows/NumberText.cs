#nullable enable
using System;
using System.Globalization;
using System.Text.RegularExpressions;

namespace Aif
{
    /// <summary>Numbers as text that reads back exactly, whatever the culture.</summary>
    internal static class NumberText
    {
        private static readonly Regex Decimal = new(@"^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?\z");

        /// <summary>
        /// Mono's format "R" can lose a double's last bit, so only a plainly short number gets under 17 digits.
        /// </summary>
        public static string Of(double number)
        {
            bool isShort = Math.Abs(number) < 1e6 && Math.Round(number * 1e9) / 1e9 == number;
            return number.ToString(isShort ? "G15" : "G17", CultureInfo.InvariantCulture);
        }

        public static string Of(float number) => number.ToString("R", CultureInfo.InvariantCulture);

        public static bool TryParse(string text, out double number)
        {
            number = 0;
            return Decimal.IsMatch(text)
                && double.TryParse(text, NumberStyles.Float, CultureInfo.InvariantCulture, out number);
        }
    }
}
