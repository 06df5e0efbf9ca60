#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;

namespace Aif
{
    /// <summary>
    /// Sends requests while a sidecar is reachable, and otherwise drops them. It has no timer and calls nothing of the
    /// game's: <see cref="Poll"/> drives its replies, timeouts and reconnection.
    /// </summary>
    internal sealed class SidecarConnection
    {
        private const int ProtocolVersion = 1;
        private const int MaxRequestBytes = 1 << 20;
        private const int MaxUnansweredRequests = 8192;
        private const int MaxUnansweredBytes = 16 << 20;
        private const double FirstRetryMs = 100;
        private const double MaxRetryMs = 2000;
        /// <summary>A sidecar that leaves a request unanswered for this long counts as gone.</summary>
        private const double SilenceMs = 5000;

        private readonly Uri _url;
        private readonly SidecarOptions _options;
        private readonly Notifications _notifications;
        /// <summary>Oldest first. Replies come in this order, except for a refusal.</summary>
        private readonly LinkedList<Unanswered> _unanswered = new();
        private int _unansweredBytes;
        private WebSocketTransport? _transport;
        private long _lastId;
        private double _retryAtMs;
        private double _retryWaitMs = FirstRetryMs;

        public SidecarConnection(Uri url, SidecarOptions options, Notifications notifications)
        {
            _url = url;
            _options = options;
            _notifications = notifications;
            _transport = new WebSocketTransport(url, options.Token);
        }

        /// <summary>
        /// <paramref name="onReply"/> gets null if the request is never sent, or its connection is lost.
        /// </summary>
        public void Send(JsonObject request, Action<JsonObject?> onReply)
        {
            bool isFull = _unanswered.Count >= MaxUnansweredRequests || _unansweredBytes >= MaxUnansweredBytes;
            if (_transport == null || isFull)
            {
                onReply(null);
                return;
            }
            request["version"] = ProtocolVersion;
            request["id"] = ++_lastId;
            string text = JsonWriter.Write(request);
            if (text.Length > MaxRequestBytes)
            {
                // The sidecar would refuse it without reading its id, so it would never count as answered.
                string cause = $"a tick takes over {MaxRequestBytes} bytes. Add fewer rows in one step.";
                _notifications.AddError("limit", $"match \"{request["match"]}\": {cause}");
                onReply(null);
                return;
            }
            _unanswered.AddLast(new Unanswered(_lastId, _options.NowMs(), text.Length, onReply));
            _unansweredBytes += text.Length;
            _transport.Send(text);
        }

        public void Poll()
        {
            if (_transport != null) TakeReplies(_transport);
            if (_transport == null && _options.NowMs() >= _retryAtMs)
                _transport = new WebSocketTransport(_url, _options.Token);
        }

        /// <summary>Returns false if the time runs out with a request unanswered.</summary>
        public bool WaitForReplies(TimeSpan timeout)
        {
            var waited = Stopwatch.StartNew();
            for (Poll(); _unanswered.Count > 0; Poll())
            {
                TimeSpan left = timeout - waited.Elapsed;
                if (left <= TimeSpan.Zero) return false;
                _transport!.Wait(TimeSpan.FromMilliseconds(Math.Min(left.TotalMilliseconds, SilenceMs)));
            }
            return true;
        }

        public void Close() => Disconnect(double.PositiveInfinity);

        private void TakeReplies(WebSocketTransport transport)
        {
            // It is read first, so that the replies from before the failure are all taken.
            Exception? failure = transport.Failure;
            try
            {
                while (transport.TakeReply() is JsonObject reply) Receive(reply);
            }
            catch (FormatException malformed)
            {
                failure = malformed;
            }
            if (_options.NowMs() - _unanswered.First?.Value.SentAtMs > SilenceMs)
                failure ??= new TimeoutException($"no answer for {SilenceMs} ms");
            if (failure != null) Fail(failure);
        }

        private void Receive(JsonObject reply)
        {
            if (reply.Text("type") == "error")
            {
                string place = reply["match"] is string match ? $"match \"{match}\": " : "";
                _notifications.AddError(reply.Text("code"), place + reply.Text("message"));
            }
            LinkedListNode<Unanswered>? node = _unanswered.First;
            while (node != null && node.Value.Id != reply["id"] as double?) node = node.Next;
            if (node == null) return;
            _retryWaitMs = FirstRetryMs;
            _unanswered.Remove(node);
            _unansweredBytes -= node.Value.Bytes;
            node.Value.OnReply(reply);
        }

        private void Fail(Exception cause)
        {
            Disconnect(_options.NowMs() + _retryWaitMs);
            _retryWaitMs = Math.Min(MaxRetryMs, 2 * _retryWaitMs);
            string why = cause is FormatException
                ? $"what answers is not a sidecar: {cause.Message}"
                : cause.GetBaseException().Message;
            _notifications.AddError("unreachable", $"no sidecar at {_url.Authority}: {why.TrimEnd('.')}.", cause);
        }

        private void Disconnect(double retryAtMs)
        {
            _transport?.Abort();
            _transport = null;
            _retryAtMs = retryAtMs;
            foreach (Unanswered request in _unanswered) request.OnReply(null);
            _unanswered.Clear();
            _unansweredBytes = 0;
        }

        private readonly struct Unanswered
        {
            public readonly long Id;
            public readonly double SentAtMs;
            public readonly int Bytes;
            public readonly Action<JsonObject?> OnReply;

            public Unanswered(long id, double sentAtMs, int bytes, Action<JsonObject?> onReply) =>
                (Id, SentAtMs, Bytes, OnReply) = (id, sentAtMs, bytes, onReply);
        }
    }
}
