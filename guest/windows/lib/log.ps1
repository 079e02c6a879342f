# The scripts' output, which is a transcript in the file `log`. It is read in slices, since it can have any size.

# PowerShell keeps a transcript's lines in memory until a whole pipeline ends, and the script is one. So a script that
# hangs would show nothing, and one that floods would fill the memory. This thread shares the transcript, and ends a
# pipeline ten times a second. Sharing takes a field that is not public, which 36 asks for. Without it, lines come late.
# The command must be Out-Default, the only one that neither shows in a transcript nor pauses it.
function Start-LogWriter {
    try {
        $shell = (New-Thread).AddScript({
                [Threading.Thread]::CurrentThread.IsBackground = $true
                while ($true) {
                    # This fails when the script starts or stops a transcript at the same moment.
                    try { [PowerShell]::Create('CurrentRunspace').AddCommand('Out-Default').Invoke() } catch {}
                    [Threading.Thread]::Sleep(100)
                }
            })
        $field = ($shell.Runspace.GetType().GetFields(36) -match 'TranscriptionData')[0]
        $field.SetValue($shell.Runspace, $field.GetValue([runspace]::DefaultRunspace))
        $null = $shell.BeginInvoke()
    } catch { return }
}

# There is no log before the first script has begun.
function Get-LogLength {
    try { $file = Open-State log } catch { return 0 }
    $file.Length
    $file.Close()
}

# Gives the text between two offsets in bytes.
function Read-Log([long]$from, [long]$to) {
    try { $file = Open-State log } catch { return '' }
    $file.Position = $from
    $utf8.GetString([IO.BinaryReader]::new($file).ReadBytes($to - $from))
    $file.Close()
}

# Gives the offset from which at most $count bytes are left, and which is not before $from.
function Get-TailStart([long]$from, [long]$to, $count) { if ($to - $from -gt $count) { $to - $count } else { $from } }

# Long texts are masked in pieces, which keeps each pattern small.
function Add-Masks($texts) {
    $lines = $texts -join "`n" -replace '\r' -replace '.{200}(?=.{4})', "`$0`n"
    [IO.File]::AppendAllText("$state/masks", "$lines`n")
}

# Puts one character in the place of each that a pattern matches, so that positions in the text still hold.
function Hide-Matches($text, $pattern, $code) {
    [regex]::Replace($text, $pattern, { "$([char]$code)" * $args[0].Length })
}

# Gives the text from $start to $end with no secret in it. What is around that part only serves to find them.
function Hide-Secrets($text, $start, $end) {
    # cmd.exe echoes a command before the helper in it has seen its value.
    $text = Hide-Matches $text '(?m)^.*waitcond-data\.cmd.*' 0xffff
    # A transcript has a head and a foot, each between rows of stars. They become byte-order marks, and go with those.
    $text = Hide-Matches $text '\*{22}\r?\n.*PowerShell.*\n(.*\n){1,30}?\*{22}\r?\n' 0xfeff
    $masks = @($settings.token) + (Read-State masks).Split("`n").Trim() -match '....'
    foreach ($mask in $masks | Sort-Object Length -Descending) {
        # PowerShell breaks an error's text into lines, even within a word. It also cuts values short with dots, as in
        # a trace, and the rest of a secret may be still to come. So four characters are enough in those two places.
        $letters = $mask -split '(?<=.)(?=.)' -replace '[$()*+.?[\\^{|]', '\$0' -replace ' ', ' ?'
        $letters = $letters -replace '^', '(\r?\n[ |]*)?'
        # The first letter needs no line break before it.
        $head = -join $letters[0..3] -replace '^.{13}'
        if ($text -cmatch $head) {
            $rest = -join ($letters[4..999] -replace '.+', '($0|(?=\.{3}|\u2026|\s*\z))')
            $text = Hide-Matches $text "(?n)$head$rest" 0xffff
        }
    }
    $text.PadRight($end).Substring($start, $end - $start) -replace '\ufeff' -replace '\uffff+', '[masked]'
}

# A secret that lies across either offset is found whole, since the slice is read with a margin.
function Read-MaskedLog($from, $to) {
    $first = Get-TailStart 0 $from 2000
    Hide-Secrets (Read-Log $first ($to + 2000)) (Read-Log $first $from).Length (Read-Log $first $to).Length
}
