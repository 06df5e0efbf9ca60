#nullable enable
using System.Diagnostics.CodeAnalysis;
using System.Linq;

namespace Aif
{
    /// <summary>
    /// An input or output of the ONNX file. Its arrays never change, so a runtime may bind to them once.
    /// </summary>
    [SuppressMessage("Performance", "CA1819", Justification = "Runtimes take arrays, and these are not copies.")]
    public sealed class TwinTensor
    {
        internal TwinTensor(string name, params int[] shape)
        {
            Name = name;
            Shape = shape;
            SlotLength = shape.Skip(1).Aggregate(1, (product, length) => checked(product * length));
            Data = new float[checked(shape[0] * SlotLength)];
            for (int slot = 0; slot < shape[0]; slot++) Fill(slot, float.NaN);
        }

        /// <summary>Its name in the ONNX file.</summary>
        public string Name { get; }

        /// <summary>The length of each dimension. The first is the batch's capacity.</summary>
        public int[] Shape { get; }

        /// <summary>The values, in row-major order.</summary>
        public float[] Data { get; }

        /// <summary>How many values each player has.</summary>
        internal int SlotLength { get; }

        internal void Fill(int slot, float value)
        {
            for (int at = slot * SlotLength, end = at + SlotLength; at < end; at++) Data[at] = value;
        }
    }
}
