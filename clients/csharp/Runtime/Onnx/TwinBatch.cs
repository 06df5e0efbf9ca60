#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;

namespace Aif
{
    /// <summary>
    /// The tensors of one run of the ONNX file, made once and reused. Add the players to predict, run the file on
    /// <see cref="Inputs"/>, copy its results into <see cref="Outputs"/>, and read them. None of this allocates.
    /// </summary>
    [SuppressMessage("Performance", "CA1819", Justification = "A foreach over an interface would allocate.")]
    public sealed class TwinBatch
    {
        private readonly RowWindow _window;
        private readonly GameLayout _layout;
        private readonly int _gapCount;
        private readonly TwinTensor _rows, _nearest, _origin, _gaps, _position, _radius, _columns;
        private readonly List<PlayerId> _players;
        /// <summary>Each player's origin in the world. The outputs can be read after the window has moved on.</summary>
        private readonly double[][] _places;

        /// <summary>Makes the tensors.</summary>
        /// <param name="window">Where the rows come from.</param>
        /// <param name="capacity">The most players in one run. Unused slots cost as much to run as used ones.</param>
        /// <param name="gapCount">How many ticks to predict for each player.</param>
        public TwinBatch(RowWindow window, int capacity, int gapCount = 1)
        {
            if (capacity < 1)
                throw new ArgumentOutOfRangeException(nameof(capacity), capacity, "A batch needs room for a player.");
            if (gapCount < 1)
                throw new ArgumentOutOfRangeException(nameof(gapCount), gapCount, "A batch needs a tick to predict.");
            _window = window ?? throw new ArgumentNullException(nameof(window));
            _layout = window.Metadata.Layout;
            _gapCount = gapCount;
            int columns = _layout.Columns.Count, axes = _layout.Positions.Length;
            _rows = new TwinTensor("rows", capacity, window.Metadata.WindowRows, 1 + columns);
            _nearest = new TwinTensor("nearest", capacity, window.Metadata.NearestRows, 1 + columns);
            _origin = new TwinTensor("origin", capacity, axes);
            _gaps = new TwinTensor("gaps", capacity, gapCount);
            _position = new TwinTensor("position", capacity, gapCount, axes);
            _radius = new TwinTensor("radius", capacity, gapCount);
            _columns = new TwinTensor("columns", capacity, gapCount, columns);
            Inputs = new[] { _rows, _nearest, _origin, _gaps };
            Outputs = new[] { _position, _radius, _columns };
            _players = new List<PlayerId>(capacity);
            _places = new double[capacity][];
            for (int slot = 0; slot < capacity; slot++)
            {
                _places[slot] = new double[axes];
                ClearSlot(slot);
            }
        }

        /// <summary>The tensors <c>rows</c>, <c>nearest</c>, <c>origin</c> and <c>gaps</c>.</summary>
        public TwinTensor[] Inputs { get; }

        /// <summary>The tensors <c>position</c>, <c>radius</c> and <c>columns</c>.</summary>
        public TwinTensor[] Outputs { get; }

        /// <summary>How many players have been added. They have the slots from 0, in order.</summary>
        public int Count => _players.Count;

        /// <summary>Empties the batch for the next run.</summary>
        public void Clear()
        {
            for (int slot = 0; slot < Count; slot++) ClearSlot(slot);
            _players.Clear();
        }

        /// <summary>
        /// Asks where a player is at a tick, and with several gaps, at every <paramref name="stepTicks"/> after it.
        /// Returns false, and adds nothing, if the player has no row or has one that is as late as the tick.
        /// </summary>
        /// <exception cref="InvalidOperationException">The batch is full.</exception>
        public bool Add(PlayerId player, long tick, int stepTicks = 1)
        {
            if (stepTicks < 1)
                throw new ArgumentOutOfRangeException(nameof(stepTicks), stepTicks, "The step must be 1 tick or more.");
            PlayerHistory? history = _window.Find(player);
            if (history == null || tick <= history.NewestTick) return false;
            int slot = Count;
            if (slot == _rows.Shape[0])
                throw new InvalidOperationException(
                    "The batch is full. Clear it after each run, or raise its capacity.");
            _players.Add(player);
            history.WriteWindow(history, _rows, slot);
            _window.NearestTo(history)?.WriteWindow(history, _nearest, slot);
            for (int axis = 0; axis < _origin.SlotLength; axis++)
            {
                _places[slot][axis] = history.Place(0, axis);
                _origin.Data[(slot * _origin.SlotLength) + axis] =
                    (float)(_places[slot][axis] - _window.Metadata.Centre[axis]);
            }
            for (int gap = 0; gap < _gapCount; gap++)
                _gaps.Data[(slot * _gapCount) + gap] = tick - history.NewestTick + ((long)gap * stepTicks);
            return true;
        }

        /// <summary>The player in a slot.</summary>
        public PlayerId Player(int slot) => _players[slot];

        /// <summary>One coordinate of the predicted position in the world. It is NaN if no position is known.</summary>
        public double Position(int slot, int axis, int gap = 0)
        {
            int prediction = IndexOf(slot, gap);
            return _places[slot][axis] + _position.Data[(prediction * _origin.SlotLength) + axis];
        }

        /// <summary>The true position is within this distance nine times in ten.</summary>
        public double Radius(int slot, int gap = 0) => _radius.Data[IndexOf(slot, gap)];

        /// <summary>
        /// Fills a row with every predicted column. Positions are in the world, and categories are their values.
        /// </summary>
        public void Read(int slot, Row row, int gap = 0)
        {
            Cell[] cells = _layout.CellsOf(row);
            int start = IndexOf(slot, gap) * cells.Length;
            for (int column = 0; column < cells.Length; column++)
            {
                float value = _columns.Data[start + column];
                cells[column] = _layout.Columns[column].Kind == ColumnKind.Category
                    ? _window.Categories[column].ValueAt(Math.Round(value))
                    : value;
            }
            for (int axis = 0; axis < _layout.Positions.Length; axis++)
                cells[_layout.Positions[axis]] = Position(slot, axis, gap);
        }

        private int IndexOf(int slot, int gap)
        {
            if (slot < 0 || slot >= Count)
                throw new ArgumentOutOfRangeException(nameof(slot), slot, $"The batch has {Count} players.");
            if (gap < 0 || gap >= _gapCount)
                throw new ArgumentOutOfRangeException(nameof(gap), gap, $"The batch has {_gapCount} gaps.");
            return (slot * _gapCount) + gap;
        }

        private void ClearSlot(int slot)
        {
            _rows.Fill(slot, float.NaN);
            _nearest.Fill(slot, float.NaN);
            _origin.Fill(slot, float.NaN);
            _gaps.Fill(slot, 1);
        }
    }
}
