# Whether the machine is about to restart, and how the agent outlasts that.

$options = '-NoProfile -NonInteractive -ExecutionPolicy Bypass -File'

# There is a scheduled task for each of the commands `resume` and `beat`, whose name ends with the command.
$task = "waitcond-$($settings.key)"

# The newest come first. 1074 asks for a restart or a power-off, 1075 takes that back, and 6005 is a boot.
# They are told apart by RecordId and never by time, which a script may change, as with Set-TimeZone.
function Get-PowerEvents($after = -1) {
    try {
        $filter = @{ LogName = 'System'; ProviderName = 'User32', 'EventLog'; Id = 1074, 1075, 6005 }
        Get-WinEvent -FilterHashtable $filter -MaxEvents 20 | Where-Object { $_.RecordId -gt $after }
    } catch { return }
}

# The kind of shutdown is a word in the system's language. One that is not known here is taken for a restart, since
# that errs towards waiting.
function Test-Restart($record) {
    $record.Id -eq 1074 -and $record.Properties[4].Value -notin 'power off', 'shutdown'
}

# This is done before the script runs, since a restart can come with no warning. Gives whether it worked.
function Register-Tasks {
    try {
        foreach ($name in 'resume', 'beat') {
            $action = New-ScheduledTaskAction -Execute $powershell -Argument "$options ""$folder/agent.ps1"" $name"
            $trigger = New-ScheduledTaskTrigger -AtStartup
            $null = Register-ScheduledTask -TaskName "$task-$name" -Action $action -Trigger $trigger -User SYSTEM -Force
        }
        Start-ScheduledTask -TaskName "$task-beat"
        $true
    } catch { $false }
}

function Unregister-Tasks {
    try {
        foreach ($name in 'resume', 'beat') { Unregister-ScheduledTask -TaskName "$task-$name" -Confirm:$false }
    } catch { return }
}

# An event does not say when its restart is due, so this waits out the five minutes, and a little more. A restart
# ends this process. It returns early when the restart is taken back.
function Wait-Restart($after) {
    foreach ($round in 1..66) {
        $newest = Get-PowerEvents $after | Select-Object -First 1
        if ($newest -and !(Test-Restart $newest)) { return }
        Start-Sleep 5
    }
}

# A `running` that nobody has locked was left by a process that is gone.
function Test-CutShort {
    try {
        [IO.File]::Open("$state/running", 'Open', 'Read', 'None').Close()
        !$settings.reportsItself
    } catch { $false }
}
