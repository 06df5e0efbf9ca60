#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Aif
{
    /// <summary>
    /// What the client knows of one player: their last rows, and the sidecar's predictions from those.
    /// </summary>
    internal sealed class TrackedPlayer
    {
        /// <summary>An interval is a silence if it exceeds both of these.</summary>
        private const int SilenceTicks = 30;
        private const int SilenceIntervals = 4;

        private readonly int _maxGapTicks;
        private readonly Row _lastValues;
        private readonly List<PositionUpdate> _updates = new();
        private readonly RecentIntervals _intervals = new();
        private readonly SortedList<long, StandIn> _predictions = new();
        private StandIn? _latest;

        public TrackedPlayer(PlayerId id, GameLayout layout, int maxGapTicks)
        {
            Id = id;
            _lastValues = new Row(layout);
            _maxGapTicks = maxGapTicks;
        }

        public PlayerId Id { get; }

        /// <summary>The tick of the newest row.</summary>
        public long Tick { get; private set; } = long.MinValue;

        public void AddRow(long tick, Row row)
        {
            if (tick <= Tick) return;
            Tick = tick;
            _latest = null;
            _predictions.Clear();
            for (int column = 0; column < row.Cells.Length; column++)
                if (!row.Cells[column].IsEmpty) _lastValues.Cells[column] = row.Cells[column];
            if (PositionOf(row) is double[] position) AddUpdate(new PositionUpdate(tick, position));
        }

        /// <summary>
        /// Stores a prediction, unless it was made from another row than the newest. One that comes too late for its
        /// own tick still guides dead reckoning, which needs only the last two.
        /// </summary>
        public void AddPrediction(StandIn prediction, long now)
        {
            if (prediction.GapTicks > 0 && prediction.Tick - prediction.GapTicks == Tick)
                _predictions[prediction.Tick] = prediction;
            while (_predictions.Count > 2 && _predictions.Keys[2] < now) _predictions.RemoveAt(0);
        }

        public StandIn StandInAt(long tick)
        {
            if (tick - Tick > _maxGapTicks)
            {
                _latest ??= Extrapolate(Tick + _maxGapTicks);
                return new StandIn(Id, tick, tick - Tick, StandInSource.Hold, _latest.Row.Copy(), "hold");
            }
            _latest = _predictions.TryGetValue(tick, out StandIn? prediction) ? prediction : Extrapolate(tick);
            return _latest.Copy();
        }

        private static double[]? PositionOf(Row row)
        {
            double[] position = Array.ConvertAll(row.Layout.Positions, column => row.Cells[column].Number);
            return Array.Exists(position, double.IsNaN) ? null : position;
        }

        private void AddUpdate(PositionUpdate update)
        {
            if (_updates.Count > 0)
            {
                long interval = update.Tick - _updates[_updates.Count - 1].Tick;
                // The player may have gone anywhere meanwhile, so a step across a silence is no velocity.
                if (interval > SilenceTicks && interval > SilenceIntervals * _intervals.MedianTicks) _updates.Clear();
                _intervals.Add(interval);
            }
            _updates.Add(update);
            if (_updates.Count > DeadReckoning.HistoryUpdates) _updates.RemoveAt(0);
        }

        /// <summary>
        /// Continues from the sidecar's last predictions, if there are any, so that a late reply causes no jump.
        /// </summary>
        private StandIn Extrapolate(long tick)
        {
            var updates = new List<PositionUpdate>(_updates);
            Row row = _lastValues;
            foreach (StandIn earlier in _predictions.Values.Where(prediction => prediction.Tick < tick))
            {
                row = earlier.Row;
                if (PositionOf(row) is double[] predicted) updates.Add(new PositionUpdate(earlier.Tick, predicted));
            }
            row = row.Copy();
            for (int column = 0; column < row.Cells.Length; column++)
                if (row.Layout.Columns[column].IsOneShot) row.Cells[column] = 0;
            if (updates.Count == 0) return new StandIn(Id, tick, tick - Tick, StandInSource.Hold, row);
            double[] position = DeadReckoning.Extrapolate(updates, tick);
            for (int axis = 0; axis < position.Length; axis++) row.Cells[row.Layout.Positions[axis]] = position[axis];
            return new StandIn(Id, tick, tick - Tick, StandInSource.DeadReckoning, row, "linear");
        }
    }
}
