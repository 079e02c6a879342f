# Runs install.ps1 with its files. The server sets $packed to the base64 of their gzip.

$bytes = [IO.MemoryStream]::new([Convert]::FromBase64String($packed))
$reader = [IO.StreamReader]::new([IO.Compression.GZipStream]::new($bytes, [IO.Compression.CompressionMode]::Decompress))
& ([scriptblock]::Create($reader.ReadToEnd()))
