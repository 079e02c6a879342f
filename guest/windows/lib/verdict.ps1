# How the ends of the scripts, over however many boots, become one result.

<#with several#>
$numbers = 1..$settings.scripts.Count
<#end#>

function Send-Done {
    if (Test-State sent) { return }
    $reason = 'The script is done'
    $passed = Read-State ended1
    <#with several#>
    $reason = 'The scripts are done'
    $passed = foreach ($number in $numbers) { if ($errors = Read-State "ended$number") { "$errors of script $number" } }
    <#end#>
    if ($passed) { $reason += ', but ' + ($passed -join '; ') }
    Send-Success $reason
}

function Send-Waiting($stage) {
    if (Test-State sent) { return }
    if ($settings.reportsItself) { $stage += '; the script reports for itself' }
    # This also makes sure that the boot's stream has begun. One that began later would end the time for a reboot.
    Send-LastOutput
    Send-Progress $stage 3
}

# Script $number has ended well. If it was the last to do so, success comes now or after the restart.
function Complete-Scripts($number, $code, $canResume, $newestEvent) {
    <#with several#>
    $missing = $numbers | Where-Object { !(Test-State "ended$_") } | Select-Object -First 1
    if ($missing) {
        if ($missing -lt $number -and !$settings.reportsItself) { Send-Failure "Script $missing did not run to its end" }
        return
    }
    <#end#>
    Write-State held ([long]$newestEvent.RecordId)
    # With 1001, cloudbase-init restarts the machine once this process has ended.
    if (!(Test-Restart $newestEvent) -and !($code -and $canResume)) { return Send-Done }
    $stage = "rebooting, after exit code $code"
    try { Start-ScheduledTask -TaskName "$task-resume" } catch {
        if (!$settings.reportsItself) { $stage += '; with no scheduled task, waitcond-exit must report next' }
    }
    Send-Waiting $stage
}

function Complete-Step($number, $ending, $canResume) {
    $code = $ending.code
    $step = $settings.scripts[$number - 1]
    $meaning = if (!$ending.isImplied) { $step.codes."$code" }
    $newestEvent = Get-PowerEvents | Select-Object -First 1
    $failure = "The script exited with code $code"
    <#with several#>
    $failure = "Script $number exited with code $code"
    <#end#>
    if (!$code -or $meaning -eq 'done') {
        Write-State "ended$number" (Format-PassedErrors $ending.errors)
        Complete-Scripts $number $code $canResume $newestEvent
    } elseif ($code -eq 3010 -and $meaning -and [int](Read-State "reboots$number") -ge 5) {
        Send-Failure "$failure after the five reboots that EC2Launch allows" $code
    } elseif ($meaning) {
        Write-State "reboots$number" (1 + (Read-State "reboots$number"))
        Send-Waiting "$meaning, after exit code $code"
    } elseif (!(Test-Restart $newestEvent)) { Send-Failure $failure $code }
    elseif ($settings.reportsItself) { Send-Waiting "rebooting, after exit code $code" }
    else { Send-Failure "$failure, with a reboot under way" $code }
}

# The command `run`. Gives the exit code for the boot agent.
function Invoke-Step([int]$number, $arguments, $runOutside) {
    $step = $settings.scripts[$number - 1]
    if (!(Read-State id)) { Write-State id (Get-WholeHostName) }
    if (Test-State sent) { Remove-State log beats }
    # The boot agent may begin again before the scheduled task has looked.
    if (Test-CutShort) { Send-Failure 'A reboot cut the script short' 1 '' 3 }
    Remove-State running retired held
    Install-Helpers
    # EC2Launch can run a script at every boot. cloudbase-init does so only when asked to, and that run reports anew.
    if (!$settings.reportsOnce) { Remove-State sent }
    $hasFailed = (Read-State sent), (Read-State result) -match '^[^0]'
    if ($settings.reportsOnce -and ($hasFailed -or ((Test-State sent) -and (Test-State "began$number")))) {
        Write-State retired
        return (Invoke-Script $step.file $arguments $runOutside).code
    }

    Remove-State stage "ended$number"
    <#with several#>
    foreach ($later in $numbers -gt $number) { if ($settings.scripts[$later - 1].repeats) { Remove-State "ended$later" } }
    <#end#>
    Write-State "began$number"
    $canResume = !(Test-State sent) -and (Register-Tasks)
    if (!(Test-State sent)) {
        $stage = 'started'
        <#with several#>
        if ($number -gt 1) { $stage += " script $number" }
        <#end#>
        Send-Progress $stage 3
        Start-Beats
    }
    $lock = Lock-State running
    $ending = Invoke-Script $step.file $arguments $runOutside
    if ($lock) { $lock.Close() }
    Remove-State running
    if (!(Test-State retired)) { Complete-Step $number $ending $canResume }
    if ($ending.isImplied -and $step.codes."$($ending.code)") { 1 } else { $ending.code }
}

# The command `resume`: at each boot until a result has arrived, and once when a restart has been asked for.
function Resume-Report {
    Start-Beats
    if (Test-State result) { return Send-StoredResult }
    if (Test-CutShort) {
        Remove-State running
        return Send-Failure 'A reboot cut the script short'
    }
    if (!($held = Read-State held)) { return }
    if ((Get-PowerEvents $held).Id -notcontains 6005) { Wait-Restart $held }
    # A script that runs at every boot may have more to do in this one, and that run reports.
    elseif ($settings.reportsItself -or $settings.scripts.repeats -contains $true) { return }
    if (Test-State held) { Send-Done }
}
