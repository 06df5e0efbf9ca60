#nullable enable
using System;

namespace Aif
{
    /// <summary>
    /// One player's input at a tick, and their state after it. Whatever takes a row copies it, so one can be reused.
    /// </summary>
    public sealed class Row
    {
        /// <summary>Makes a row of empty cells.</summary>
        public Row(GameLayout layout)
        {
            Layout = layout ?? throw new ArgumentNullException(nameof(layout));
            Cells = new Cell[layout.Columns.Count];
        }

        /// <summary>The row's columns.</summary>
        public GameLayout Layout { get; }

        /// <summary>Set this if the server set the state itself, so that the row is not judged for cheating.</summary>
        public bool IsCorrected { get; set; }

        internal Cell[] Cells { get; }

        /// <summary>The cell of a column, by name.</summary>
        public Cell this[string column]
        {
            get => this[Layout.IndexOf(column)];
            set => this[Layout.IndexOf(column)] = value;
        }

        /// <summary>The cell of a column, by its index in the layout.</summary>
        public Cell this[int column]
        {
            get => Cells[column];
            set
            {
                LayoutColumn declared = Layout.Columns[column];
                if (declared.Kind == ColumnKind.Category) Cells[column] = value;
                else if (value.IsText)
                    throw new ArgumentException(
                        $"\"{declared.Name}\" takes a number, but was given \"{value}\". Only a category takes text.");
                else Cells[column] = value.WithoutTruth();
            }
        }

        /// <summary>Empties every cell, and resets <see cref="IsCorrected"/>.</summary>
        public void Clear()
        {
            Array.Clear(Cells, 0, Cells.Length);
            IsCorrected = false;
        }

        internal Row Copy()
        {
            var copy = new Row(Layout) { IsCorrected = IsCorrected };
            Cells.CopyTo(copy.Cells, 0);
            return copy;
        }
    }
}
