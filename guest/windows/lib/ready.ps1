# The wait for the ready checks, which comes before every success.

if ($settings.ready) { . "$folder/checks.ps1" }

# Repeats each check until it holds. If one never does, the machine has failed.
function Wait-Ready {
    $clock = [Diagnostics.Stopwatch]::StartNew()
    $limit = $settings.readyTimeout
    foreach ($check in $settings.ready) {
        Send-Progress "waiting for $($check.name)"
        while ($true) {
            try {
                & "Assert-$($check.type)" $check ([int][Math]::Max(5, $limit - $clock.Elapsed.TotalSeconds))
                break
            } catch { $cause = $_.Exception.GetBaseException().Message }
            if ($clock.Elapsed.TotalSeconds -gt $limit) {
                Remove-State stage
                Send-Failure "The ready check $($check.name) did not hold within $limit s" 1 $cause
                return $false
            }
            Start-Sleep 1
        }
    }
    $true
}
