#nullable enable
using System;
using System.Linq;

namespace Aif
{
    /// <summary>
    /// What <c>aif export</c> says about an ONNX file: its columns, its categories and the rules of its window.
    /// </summary>
    public sealed class TwinMetadata
    {
        private const int Version = 1;
        /// <summary>Far above any real value. It keeps a damaged file from asking for all memory.</summary>
        private const int MaxCount = 1_000_000;

        private TwinMetadata(JsonObject fields)
        {
            if (fields["format"] is not "aif-onnx")
                throw new FormatException("\"format\" must be \"aif-onnx\". Pass what aif export --json prints.");
            if (fields.Number("version") != Version)
                throw new FormatException(
                    $"it has version {JsonWriter.Write(fields["version"])}, and this package reads {Version}. "
                    + "Upgrade the package.");
            Model = fields.Text("model");
            JsonObject[] columns = fields.List<JsonObject>("columns");
            // A tool may have sorted the layout's keys, so the list decides the order.
            string[] names = Array.ConvertAll(columns, column => column.Text("name"));
            Layout = new GameLayout(fields.Object("layout"), name => Array.IndexOf(names, name));
            if (!names.SequenceEqual(Layout.Columns.Select(column => column.Name)))
                throw new FormatException("\"columns\" must list the columns of \"layout\". Export the model again.");
            Categories = Array.ConvertAll(columns, column => column.List<string>("categories"));
            Centre = fields.List<double>("centre");
            if (Centre.Length != Layout.Positions.Length)
                throw new FormatException("\"centre\" must have a number for each position column.");
            WindowRows = Count(fields, "windowRows");
            NearestRows = Count(fields, "nearestRows");
            NearestWithinTicks = Count(fields, "nearestWithinTicks");
            MaxSilenceTicks = Count(fields, "maxSilenceTicks");
            LongestGapTicks = Count(fields, "longestGapTicks");
        }

        /// <summary>The version of the model that was exported.</summary>
        public string Model { get; }

        /// <summary>The game's columns.</summary>
        public GameLayout Layout { get; }

        /// <summary>
        /// The longest gap that the model was trained on. Beyond it, the predicted path slows to a halt.
        /// </summary>
        public int LongestGapTicks { get; }

        /// <summary>
        /// For each column, the values that the model knows. The list is empty unless it is a category.
        /// </summary>
        internal string[][] Categories { get; }

        internal double[] Centre { get; }

        internal int WindowRows { get; }

        internal int NearestRows { get; }

        internal int NearestWithinTicks { get; }

        internal int MaxSilenceTicks { get; }

        /// <summary>Reads the metadata from the bytes of an .onnx file.</summary>
        /// <exception cref="FormatException">The file is not one that <c>aif export</c> wrote.</exception>
        public static TwinMetadata FromOnnx(byte[] bytes)
        {
            if (bytes == null) throw new ArgumentNullException(nameof(bytes));
            return Read(() => OnnxFile.FindMetadata(bytes, "aif")
                ?? throw new FormatException("the file has no entry \"aif\". Pass the file that aif export wrote."));
        }

        /// <summary>Reads what <c>aif export --json</c> prints, or its field <c>metadata</c> alone.</summary>
        /// <exception cref="FormatException">The text is neither.</exception>
        public static TwinMetadata FromJson(string json)
        {
            if (json == null) throw new ArgumentNullException(nameof(json));
            return Read(() => json);
        }

        private static TwinMetadata Read(Func<string> readJson)
        {
            try
            {
                var fields = JsonObject.Parse(readJson());
                return new TwinMetadata(fields["metadata"] as JsonObject ?? fields);
            }
            catch (FormatException cause)
            {
                throw new FormatException($"The twin's metadata: {cause.Message}", cause);
            }
        }

        private static int Count(JsonObject fields, string name)
        {
            double count = fields.Number(name);
            return count is >= 1 and <= MaxCount
                ? (int)count
                : throw new FormatException($"\"{name}\" must be from 1 to {MaxCount}.");
        }
    }
}
