#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Aif
{
    /// <summary>A game's tick rate, inputs and state, as recording.json declares them.</summary>
    public sealed class GameLayout
    {
        private static readonly string[] ReservedNames = { "match", "player", "tick", "__proto__" };

        private readonly Dictionary<string, int> _indexes = new(StringComparer.Ordinal);

        internal GameLayout(JsonObject fields, Func<string, int>? rankOf = null)
        {
            Fields = fields;
            TickRate = fields.Number("tickRate");
            if (!(TickRate > 0)) throw new FormatException("\"tickRate\" must be above 0.");
            Columns = ColumnsOf(fields.Object("inputs"), true)
                .Concat(ColumnsOf(fields.Object("state"), false))
                .OrderBy(column => rankOf?.Invoke(column.Name) ?? 0)
                .ToArray();
            var taken = new HashSet<string>(ReservedNames, StringComparer.OrdinalIgnoreCase);
            foreach (LayoutColumn column in Columns)
            {
                if (!taken.Add(column.Name))
                    throw new FormatException(
                        $"the name \"{column.Name}\" is reserved or repeated. Rename that column.");
                _indexes.Add(column.Name, _indexes.Count);
            }
            Positions =
                Enumerable.Range(0, Columns.Count).Where(index => Columns[index].Kind == ColumnKind.Position).ToArray();
            if (Positions.Length == 0) throw new FormatException("\"state\" needs a column of the kind position.");
        }

        /// <summary>The ticks in a second.</summary>
        public double TickRate { get; }

        /// <summary>The inputs, then the state.</summary>
        public IReadOnlyList<LayoutColumn> Columns { get; }

        internal JsonObject Fields { get; }

        /// <summary>The index of each position column.</summary>
        internal int[] Positions { get; }

        /// <summary>Reads the text of a recording.json.</summary>
        /// <exception cref="FormatException">The text is not a layout.</exception>
        public static GameLayout Parse(string json)
        {
            try
            {
                return new GameLayout(JsonObject.Parse(json ?? throw new ArgumentNullException(nameof(json))));
            }
            catch (FormatException cause)
            {
                throw new FormatException($"recording.json: {cause.Message}", cause);
            }
        }

        /// <summary>The index of a column in <see cref="Columns"/>.</summary>
        /// <exception cref="ArgumentException">There is no such column.</exception>
        public int IndexOf(string name) => _indexes.TryGetValue(name, out int index)
            ? index
            : throw new ArgumentException($"The layout has no column \"{name}\". Its columns are {this}.");

        /// <summary>The names of the columns.</summary>
        public override string ToString() => string.Join(", ", Columns.Select(column => column.Name));

        internal bool HasSameColumns(GameLayout other)
        {
            if (other == this) return true;
            if (other.Columns.Count != Columns.Count) return false;
            for (int index = 0; index < Columns.Count; index++)
            {
                LayoutColumn ours = Columns[index], theirs = other.Columns[index];
                if (ours.Name != theirs.Name || ours.Kind != theirs.Kind) return false;
            }
            return true;
        }

        /// <summary>The row's cells, once it is known that they are in this layout's order.</summary>
        internal Cell[] CellsOf(Row row)
        {
            if (row == null) throw new ArgumentNullException(nameof(row));
            if (HasSameColumns(row.Layout)) return row.Cells;
            throw new ArgumentException(
                $"The row has the columns {row.Layout}, but must have {this}, of the same kinds. "
                + "Make it from the same layout.");
        }

        private static IEnumerable<LayoutColumn> ColumnsOf(JsonObject group, bool isInput) =>
            group.Names.Select(name => new LayoutColumn(name, group.Object(name), isInput));
    }
}
