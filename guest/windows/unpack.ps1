# Runs install.ps1 with its files. The server sets $packed to the base64 of their gzip.
# This is the one part that is not packed, so it is a single line. The mode 0 is Decompress.

& ([scriptblock]::Create([IO.StreamReader]::new([IO.Compression.GZipStream]::new([IO.MemoryStream][Convert]::FromBase64String($packed), [IO.Compression.CompressionMode]0)).ReadToEnd()))
