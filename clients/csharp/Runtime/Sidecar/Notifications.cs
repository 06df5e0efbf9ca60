#nullable enable
using System;
using System.Collections.Generic;

namespace Aif
{
    /// <summary>
    /// The calls that are due to the game. They wait until the client's state is settled, so a callback may call the
    /// client, or throw.
    /// </summary>
    internal sealed class Notifications
    {
        /// <summary>A wrong column is refused at every tick, which would flood a log.</summary>
        private const double RepeatAfterMs = 60_000;
        private const int MaxRecentErrors = 256;

        private readonly Action<SidecarException> _onError;
        private readonly SidecarOptions _options;
        private readonly Queue<Verdict> _verdicts = new();
        private readonly Queue<SidecarException> _errors = new();
        private readonly HashSet<string> _recentErrors = new(StringComparer.Ordinal);
        private double _forgetAtMs = double.NegativeInfinity;

        public Notifications(Action<SidecarException> onError, SidecarOptions options) =>
            (_onError, _options) = (onError, options);

        public void AddVerdict(Verdict verdict) => _verdicts.Enqueue(verdict);

        public void AddError(string code, string message, Exception? cause = null)
        {
            if (_options.NowMs() >= _forgetAtMs)
            {
                _recentErrors.Clear();
                _forgetAtMs = _options.NowMs() + RepeatAfterMs;
            }
            // A flood of other errors must not hide the loss of the sidecar.
            bool hasRoom = _recentErrors.Count < MaxRecentErrors || code == "unreachable";
            if (hasRoom && _recentErrors.Add(message)) _errors.Enqueue(new SidecarException(code, message, cause));
        }

        public void Deliver()
        {
            while (_verdicts.Count > 0)
            {
                Verdict verdict = _verdicts.Dequeue();
                _options.OnVerdict?.Invoke(verdict);
            }
            while (_errors.Count > 0) _onError(_errors.Dequeue());
        }
    }
}
