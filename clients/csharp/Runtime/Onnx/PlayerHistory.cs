#nullable enable
using System;

namespace Aif
{
    /// <summary>
    /// One player's latest rows, in a ring. A row is named by how many rows it is back from the newest. The ring is
    /// longer than the window, since a player who fell silent needs their neighbour's rows from that time.
    /// </summary>
    internal sealed class PlayerHistory
    {
        private readonly TwinMetadata _metadata;
        private readonly int[] _positions;
        private readonly int _columnCount;
        /// <summary>A stored row has its columns, and then the last known position.</summary>
        private readonly int _width;
        private readonly long[] _ticks;
        private readonly double[] _values;
        private int _newest;
        private int _count;

        public PlayerHistory(PlayerId id, TwinMetadata metadata)
        {
            Name = id.ToString();
            _metadata = metadata;
            _positions = metadata.Layout.Positions;
            _columnCount = metadata.Layout.Columns.Count;
            _width = _columnCount + _positions.Length;
            _ticks = new long[Math.Max(metadata.WindowRows, metadata.NearestRows + metadata.MaxSilenceTicks)];
            _values = new double[_ticks.Length * _width];
        }

        public string Name { get; }

        public long NewestTick => TickOf(0);

        public long TickOf(int back) => _ticks[SlotOf(back)];

        /// <summary>A coordinate of the last known position as of a row. It is NaN if none was known.</summary>
        public double Place(int back, int axis) => _values[(SlotOf(back) * _width) + _columnCount + axis];

        /// <summary>Takes a row that is later than the newest, with NaN for an empty cell.</summary>
        public void Add(long tick, double[] row)
        {
            bool continues = _count > 0 && tick - NewestTick <= _metadata.MaxSilenceTicks;
            int previous = _newest * _width;
            _newest = (_newest + 1) % _ticks.Length;
            _count = Math.Min(_count + 1, _ticks.Length);
            _ticks[_newest] = tick;
            int start = _newest * _width;
            for (int at = 0; at < _width; at++)
            {
                bool isGiven = at < _columnCount && !double.IsNaN(row[at]);
                _values[start + at] = isGiven ? row[at] : continues ? _values[previous + at] : double.NaN;
            }
            for (int axis = 0; axis < _positions.Length; axis++)
            {
                double coordinate = row[_positions[axis]];
                _values[start + _positions[axis]] = coordinate;
                if (!double.IsNaN(coordinate)) _values[start + _columnCount + axis] = coordinate;
            }
        }

        /// <summary>The newest row at or before a tick, or -1 if none is kept.</summary>
        public int RowAtOrBefore(long tick)
        {
            int low = 0, high = _count;
            if (NewestTick <= tick) return 0;
            while (low < high)
            {
                int middle = (low + high) / 2;
                if (TickOf(middle) <= tick) high = middle;
                else low = middle + 1;
            }
            return low < _count ? low : -1;
        }

        /// <summary>
        /// Writes the rows up to the viewer's newest tick into one slot of a tensor, as far back as the last silence.
        /// Ages and positions are relative to the viewer.
        /// </summary>
        public void WriteWindow(PlayerHistory viewer, TwinTensor tensor, int slot)
        {
            int first = RowAtOrBefore(viewer.NewestTick), end = Math.Min(_count, first + tensor.Shape[1]);
            float[] data = tensor.Data;
            for (int back = first, at = slot * tensor.SlotLength; back < end; back++, at += 1 + _columnCount)
            {
                if (back > first && TickOf(back - 1) - TickOf(back) > _metadata.MaxSilenceTicks) return;
                int start = SlotOf(back) * _width;
                data[at] = viewer.NewestTick - TickOf(back);
                for (int column = 0; column < _columnCount; column++)
                    data[at + 1 + column] = (float)_values[start + column];
                // The subtraction is in 64 bits, which keeps a small step exact far from zero.
                for (int axis = 0; axis < _positions.Length; axis++)
                    data[at + 1 + _positions[axis]] =
                        (float)(_values[start + _positions[axis]] - viewer.Place(0, axis));
            }
        }

        private int SlotOf(int back) => back <= _newest ? _newest - back : _newest - back + _ticks.Length;
    }
}
