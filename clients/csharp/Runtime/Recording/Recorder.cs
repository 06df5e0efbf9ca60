#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Threading;

namespace Aif
{
    /// <summary>
    /// Writes a recording that <c>aif train</c> takes: recording.json, and a CSV file for each match. A thread of its
    /// own formats and writes the rows, so only the constructor and <see cref="Dispose"/> wait for the disk. Call it
    /// from one thread at a time.
    /// </summary>
    public sealed class Recorder : IDisposable
    {
        /// <summary>The most play that a crash loses.</summary>
        private const int FlushEveryMs = 1000;
        private const int WakeAtCells = 1 << 12;
        private const int MaxWaitingCells = 1 << 21;

        private readonly string _folder;
        private readonly GameLayout _layout;
        private readonly Action<IOException> _onError;
        private readonly Thread _thread;
        /// <summary>Guards the two fields below. It is never held during I/O.</summary>
        private readonly object _lock = new();
        private Backlog _waiting = new();
        private bool _isDisposed;
        private volatile IOException? _failure;
        private bool _hasReportedFailure;
        private bool _hasReportedDrop;

        /// <summary>Creates the folder and its recording.json. A folder that has the same layout is added to.</summary>
        /// <param name="folder">Where the recording goes.</param>
        /// <param name="layout">The game's columns.</param>
        /// <param name="onError">
        /// Is called, from <see cref="Add"/> or <see cref="Dispose"/>, if rows are being lost.
        /// </param>
        /// <exception cref="IOException">
        /// The folder cannot be written, or holds a recording of another layout.
        /// </exception>
        public Recorder(string folder, GameLayout layout, Action<IOException> onError)
        {
            _folder = Path.GetFullPath(folder);
            _layout = layout ?? throw new ArgumentNullException(nameof(layout));
            _onError = onError ?? throw new ArgumentNullException(nameof(onError));
            LayoutFile.Ensure(_folder, layout);
            _thread = new Thread(Run) { IsBackground = true, Name = "aif recorder" };
            _thread.Start();
        }

        private enum EntryKind { Row, CorrectedRow, Leave, NewMatch }

        /// <summary>The rows that were left out because the disk had fallen far behind.</summary>
        public long DroppedRows { get; private set; }

        /// <summary>Records a row that really arrived. Never record a stand-in.</summary>
        public void Add(PlayerId player, long tick, Row row)
        {
            Cell[] cells = _layout.CellsOf(row);
            if (!Enqueue(new Entry(row.IsCorrected ? EntryKind.CorrectedRow : EntryKind.Row, player, tick), cells))
                DroppedRows++;
            ReportLosses();
        }

        /// <summary>Declares that the id's next row is someone else's, who is recorded as ID#2.</summary>
        public void Leave(PlayerId player) => Enqueue(new Entry(EntryKind.Leave, player, 0), Array.Empty<Cell>());

        /// <summary>
        /// Puts the next rows in a new file. Call it between matches, and whenever the ticks start over.
        /// </summary>
        public void NewMatch() => Enqueue(new Entry(EntryKind.NewMatch, default, 0), Array.Empty<Cell>());

        /// <summary>Waits until every row is written, and closes the file.</summary>
        public void Dispose()
        {
            lock (_lock)
            {
                _isDisposed = true;
                Monitor.Pulse(_lock);
            }
            _thread.Join();
            ReportLosses();
        }

        /// <summary>Returns false if the backlog has no room for the cells.</summary>
        private bool Enqueue(Entry entry, Cell[] cells)
        {
            lock (_lock)
            {
                if (_isDisposed) throw new ObjectDisposedException(nameof(Recorder));
                if (_failure != null) return true;
                if (_waiting.Cells.Count + cells.Length > MaxWaitingCells) return false;
                _waiting.Entries.Add(entry);
                // On Mono, AddRange allocates a copy.
                foreach (Cell cell in cells) _waiting.Cells.Add(cell);
                if (_waiting.Cells.Count >= WakeAtCells) Monitor.Pulse(_lock);
                return true;
            }
        }

        private void ReportLosses()
        {
            if (_failure != null && !_hasReportedFailure)
            {
                _hasReportedFailure = true;
                _onError(_failure);
            }
            if (DroppedRows > 0 && !_hasReportedDrop)
            {
                _hasReportedDrop = true;
                _onError(new IOException(
                    $"{_folder}: the disk is far behind, so rows are left out. Record fewer, or use a faster disk."));
            }
        }

        private void Run()
        {
            try
            {
                var backlog = new Backlog();
                bool isLast = false;
                CsvFile? file = null;
                try
                {
                    while (!isLast)
                    {
                        isLast = SwapBacklog(ref backlog);
                        Write(backlog, ref file);
                    }
                }
                finally
                {
                    file?.Dispose();
                }
            }
            catch (Exception cause) when (cause is not ThreadAbortException)
            {
                // An exception that leaves a thread ends the whole game.
                _failure = new IOException($"{_folder}: recording has stopped. {cause.Message}", cause);
            }
        }

        /// <summary>
        /// Waits for rows, and takes them in exchange for an empty backlog. Returns whether they are the last.
        /// </summary>
        private bool SwapBacklog(ref Backlog backlog)
        {
            backlog.Entries.Clear();
            backlog.Cells.Clear();
            lock (_lock)
            {
                if (!_isDisposed && _waiting.Cells.Count < WakeAtCells) Monitor.Wait(_lock, FlushEveryMs);
                (backlog, _waiting) = (_waiting, backlog);
                return _isDisposed;
            }
        }

        private void Write(Backlog backlog, ref CsvFile? file)
        {
            int start = 0;
            foreach (Entry entry in backlog.Entries)
            {
                switch (entry.Kind)
                {
                    case EntryKind.Leave:
                        file?.Leave(entry.Player);
                        break;
                    case EntryKind.NewMatch:
                        file?.Dispose();
                        file = null;
                        break;
                    default:
                        file ??= new CsvFile(_folder, _layout);
                        bool isCorrected = entry.Kind == EntryKind.CorrectedRow;
                        file.WriteRow(entry.Player, entry.Tick, isCorrected, backlog.Cells, start);
                        start += _layout.Columns.Count;
                        break;
                }
            }
            file?.Flush();
        }

        private readonly struct Entry
        {
            public readonly EntryKind Kind;
            public readonly PlayerId Player;
            public readonly long Tick;

            public Entry(EntryKind kind, PlayerId player, long tick) => (Kind, Player, Tick) = (kind, player, tick);
        }

        private sealed class Backlog
        {
            public List<Entry> Entries { get; } = new();

            /// <summary>The cells of the entries that are rows, one row after another.</summary>
            public List<Cell> Cells { get; } = new();
        }
    }
}
