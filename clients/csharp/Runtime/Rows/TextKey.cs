#nullable enable
using System.Text;

namespace Aif
{
    /// <summary>The loose comparison that aif uses for names and categories.</summary>
    internal static class TextKey
    {
        /// <summary>Trims, normalises and folds the case. Texts that aif takes as equal have equal keys.</summary>
        public static string Of(string text) => WellFormed(text).Trim().Trim('\uFEFF')
            .Normalize(NormalizationForm.FormKC)
            // JavaScript lowers a dotted capital I and a final sigma in ways that .NET does not.
            .Replace("\u0130", "i\u0307").ToLowerInvariant().Replace('\u03C2', '\u03C3');

        /// <summary>Replaces what Normalize would refuse: half a surrogate pair, and the noncharacter U+FFFE.</summary>
        private static string WellFormed(string text) =>
            Encoding.UTF8.GetString(Encoding.UTF8.GetBytes(text)).Replace('\uFFFE', '\uFFFD');
    }
}
