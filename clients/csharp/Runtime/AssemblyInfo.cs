using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("Aif.Tests")]
