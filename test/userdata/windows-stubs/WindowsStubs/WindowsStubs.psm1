# Stands in for the cmdlets that only Windows has. What they know is in files of the test machine's folder.

function Get-CimInstance($ClassName) { @{ UUID = Get-Content "$HOME/uuid" } }

# A line of the file `events` is an event's id and, for 1074, the kind of shutdown.
function Get-WinEvent($FilterHashtable, $MaxEvents) {
    $recordId = 0
    $records = foreach ($line in Get-Content "$HOME/events") {
        $id, $kind = $line -split ' ', 2
        [pscustomobject]@{ Id = [int]$id; RecordId = ++$recordId; Properties = @(@{}) * 4 + @{ Value = $kind } }
    }
    $records | Where-Object Id -In $FilterHashtable.Id | Sort-Object RecordId -Descending | Select-Object -First $MaxEvents
}

function Get-Service($Name) { @{ Status = Get-Content "$HOME/service $Name" -ErrorAction Stop } }

function New-ScheduledTaskAction($Execute, $Argument) { """$Execute"" $Argument" }

function New-ScheduledTaskTrigger([switch]$AtStartup) { $AtStartup }

function Get-TaskFile($TaskName) { if ($TaskName -like '*-beat') { 'beat task' } else { 'task' } }

function Register-ScheduledTask($TaskName, $Action, $Trigger, $User, [switch]$Force) {
    if (Test-Path "$HOME/no tasks") { throw 'Access is denied.' }
    if ($Trigger) { Set-Content "$HOME/$(Get-TaskFile $TaskName)" $Action }
}

function Start-ScheduledTask($TaskName) {
    $file = Get-TaskFile $TaskName
    Copy-Item "$HOME/$file" "$HOME/started $file" -ErrorAction Stop
}

function Unregister-ScheduledTask($TaskName, $Confirm) { Remove-Item "$HOME/$(Get-TaskFile $TaskName)" -ErrorAction Stop }

# Pauses take a hundredth of their time.
function Start-Sleep($Seconds) { [Threading.Thread]::Sleep($Seconds * 10) }
