# What the agent knows is in files, since helpers and later boots are other processes. Each machine has a folder of
# them, so that a clone reports for itself.
#
#   id         The host name at the first run.
#   stage      The last stage from waitcond-stage.
#   shown      The last stage of any kind, to which waitcond-get goes back.
#   data       What waitcond-data was given, as JSON.
#   masks      Texts that must not leave the machine in a log, one to a line.
#   log        The transcript of all scripts, in all boots.
#   start      The offset in it at which the script that ran last began.
#   beats      How far the beats have come.
#   first      The first boot's stream. Signals name it, so that the server can tell this machine from its replacement.
#   beating    Is locked by the process that beats.
#   flush      The next beat is wanted now, with all the output.
#   quiet      The server wants no more beats in this boot.
#   running    Is there, and locked, while a script runs.
#   beganN     Script N has begun, in this boot or an earlier one.
#   rebootsN   How often it has asked to be run again.
#   endedN     Script N has ended well. It holds the words about the errors that it passed over.
#   held       All have ended well, and success is still to come. It holds a RecordId of the System log.
#   result     The exit code and body of a result that has not arrived yet.
#   sent       The exit code of a result that has arrived, or was refused for good.
#   retired    The machine had reported before this script began, or waitcond-get has failed it. No more is sent.

$settings = [IO.File]::ReadAllText("$folder/settings.json") | ConvertFrom-Json
$powershell = (Get-Process -Id $PID).Path
$utf8 = [Text.Encoding]::UTF8
$machine = try { (Get-CimInstance Win32_ComputerSystemProduct).UUID } catch { '' }
$state = [IO.Directory]::CreateDirectory("$folder/machine-$machine").FullName

# Where the output is the value of waitcond-get, Write-Value sets this, and the agent's words go to standard error.
$isPrinting = $false

function Write-Note($text) {
    if ($isPrinting) { [Console]::Error.WriteLine("waitcond: $text") } else { Write-Host "waitcond: $text" }
}

# Tells whether any of the files is there.
function Test-State {
    foreach ($name in $args) { if ([IO.File]::Exists("$state/$name")) { return $true } }
    $false
}

# A file may be open for writing when it is read, as the transcript is, or be replaced meanwhile.
function Open-State($name) { [IO.File]::Open("$state/$name", 'Open', 'Read', 'ReadWrite,Delete') }

# Gives an open file that no other process can open, or nothing.
function Lock-State($name) {
    try { [IO.File]::Open("$state/$name", 'OpenOrCreate', 'Write', 'None') } catch { return }
}

function Read-State($name) {
    if (!(Test-State $name)) { return '' }
    $reader = [IO.StreamReader]::new((Open-State $name))
    $reader.ReadToEnd()
    $reader.Close()
}

# A restart can end this process at any moment, so a file gets its new text in one step.
function Set-State($name, $text) {
    [IO.File]::WriteAllText("$state/$name$PID", $text)
    if (Test-State $name) { [IO.File]::Replace("$state/$name$PID", "$state/$name", [NullString]::Value) }
    else { [IO.File]::Move("$state/$name$PID", "$state/$name") }
}

# A full disk must not stop a report.
function Write-State($name, $text) {
    try { Set-State $name $text } catch { Write-Note $_ }
}

function Remove-State {
    foreach ($name in $args) { [IO.File]::Delete("$state/$name") }
}

# cloudbase-init cuts the name that it sets to 15 characters, and only its log has the whole one.
function Get-WholeHostName {
    $name = [Net.Dns]::GetHostName()
    $logs = "$env:ProgramW6432/Cloudbase Solutions/Cloudbase-Init/log/*.log"
    $cuts = try { Select-String 'Old name: (\S+), new name: (\S+)' $logs } catch { @() }
    $whole = $name
    foreach ($cut in $cuts) {
        $groups = $cut.Matches[0].Groups
        if (($groups[2].Value -replace '-$', '0') -eq $name) { $whole = $groups[1].Value }
    }
    $whole
}
