# What the agent knows is in files, since helpers and later boots are other processes. Each machine has a folder of
# them, so that a clone reports for itself.
#
#   id         The host name at the first run.
#   stage      The last stage from waitcond-stage.
#   data       What waitcond-data was given, as JSON.
#   masks      Texts that must not leave the machine in a log, one to a line.
#   log        The transcript of the script that ran last.
#   running    Is there, and locked, while a script runs.
#   beganN     Script N has begun, in this boot or an earlier one.
#   rebootsN   How often it has asked to be run again.
#   endedN     Script N has ended well. It holds the words about the errors that it passed over.
#   held       All have ended well, and success is still to come. It holds a RecordId of the System log.
#   result     The exit code and body of a result that has not arrived yet.
#   sent       The exit code of a result that has arrived, or was refused for good.
#   retired    The machine had reported before this script began, so nothing is sent.

$settings = [IO.File]::ReadAllText("$folder/settings.json") | ConvertFrom-Json
$powershell = (Get-Process -Id $PID).Path
$machine = try { (Get-CimInstance Win32_ComputerSystemProduct).UUID } catch { '' }
$state = [IO.Directory]::CreateDirectory("$folder/machine-$machine").FullName

function Test-State($name) { [IO.File]::Exists("$state/$name") }

function Read-State($name) {
    if (!(Test-State $name)) { return '' }
    # A transcript is still open when a helper reads it.
    $reader = [IO.StreamReader]::new([IO.File]::Open("$state/$name", 'Open', 'Read', 'ReadWrite'))
    $reader.ReadToEnd()
    $reader.Close()
}

# A full disk must not stop a report.
function Write-State($name, $text) {
    try { [IO.File]::WriteAllText("$state/$name", $text) } catch { Write-Host "waitcond: $_" }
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
