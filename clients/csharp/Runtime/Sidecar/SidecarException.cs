#nullable enable
using System;

namespace Aif
{
    /// <summary>A problem with the sidecar. It is passed to the client's <c>onError</c>, and never thrown.</summary>
    public sealed class SidecarException : Exception
    {
        internal SidecarException(string code, string message, Exception? cause = null)
            : base(message, cause) => Code = code;

        /// <summary>
        /// <c>unreachable</c>, <c>unseen</c> for a category value that the model was not trained on, or the code of an
        /// error reply, such as <c>invalid</c>.
        /// </summary>
        public string Code { get; }
    }
}
