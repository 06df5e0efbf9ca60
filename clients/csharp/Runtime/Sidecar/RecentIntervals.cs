#nullable enable
using System.Collections.Generic;
using System.Linq;

namespace Aif
{
    /// <summary>
    /// The median of the last few intervals, which ignores one odd interval and soon follows a change of pace.
    /// </summary>
    internal sealed class RecentIntervals
    {
        private const int Capacity = 5;

        private readonly Queue<long> _intervals = new();

        public long MedianTicks =>
            _intervals.Count == 0 ? 1 : _intervals.OrderBy(ticks => ticks).ElementAt((_intervals.Count - 1) / 2);

        public void Add(long ticks)
        {
            _intervals.Enqueue(ticks);
            if (_intervals.Count > Capacity) _intervals.Dequeue();
        }
    }
}
