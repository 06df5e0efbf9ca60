#nullable enable
using System;
using System.Collections.Generic;

namespace Aif
{
    /// <summary>
    /// The recent rows of every player in one match, from which a <see cref="TwinBatch"/> fills the ONNX file's inputs.
    /// It allocates only for a new player and for a new category value.
    /// </summary>
    public sealed class RowWindow
    {
        private readonly Dictionary<PlayerId, PlayerHistory> _players = new();
        private readonly double[] _values;

        /// <summary>Makes an empty window.</summary>
        public RowWindow(TwinMetadata metadata)
        {
            Metadata = metadata ?? throw new ArgumentNullException(nameof(metadata));
            Categories = Array.ConvertAll(metadata.Categories, known => new CategoryIndex(known));
            _values = new double[metadata.Layout.Columns.Count];
        }

        internal TwinMetadata Metadata { get; }

        internal CategoryIndex[] Categories { get; }

        /// <summary>
        /// Adds a row that really arrived, never a prediction. It is ignored, and false is returned, unless it is later
        /// than the player's newest.
        /// </summary>
        public bool Add(PlayerId player, long tick, Row row)
        {
            Cell[] cells = Metadata.Layout.CellsOf(row);
            if (!_players.TryGetValue(player, out PlayerHistory? history))
                _players[player] = history = new PlayerHistory(player, Metadata);
            else if (tick <= history.NewestTick) return false;
            for (int column = 0; column < cells.Length; column++)
            {
                bool isCategory = Metadata.Layout.Columns[column].Kind == ColumnKind.Category;
                _values[column] = isCategory && !cells[column].IsEmpty
                    ? Categories[column].IndexOf(cells[column])
                    : cells[column].Number;
            }
            history.Add(tick, _values);
            return true;
        }

        /// <summary>Forgets a player who has left.</summary>
        public void Leave(PlayerId player) => _players.Remove(player);

        /// <summary>Forgets every player. Call it whenever the ticks start over.</summary>
        public void NewRound() => _players.Clear();

        internal PlayerHistory? Find(PlayerId player) =>
            _players.TryGetValue(player, out PlayerHistory? history) ? history : null;

        /// <summary>The nearest other player at this player's newest tick. A tie goes to the earlier name.</summary>
        internal PlayerHistory? NearestTo(PlayerHistory player)
        {
            PlayerHistory? nearest = null;
            double least = double.PositiveInfinity;
            foreach (KeyValuePair<PlayerId, PlayerHistory> entry in _players)
            {
                PlayerHistory other = entry.Value;
                int back = other == player ? -1 : other.RowAtOrBefore(player.NewestTick);
                if (back < 0 || player.NewestTick - other.TickOf(back) > Metadata.NearestWithinTicks) continue;
                double squared = 0;
                for (int axis = 0; axis < Metadata.Centre.Length; axis++)
                {
                    double offset = other.Place(back, axis) - player.Place(0, axis);
                    squared += offset * offset;
                }
                // An unknown position gives NaN, which passes neither test.
                if (squared < least || (squared == least && string.CompareOrdinal(other.Name, nearest?.Name) < 0))
                    (nearest, least) = (other, squared);
            }
            return nearest;
        }
    }
}
