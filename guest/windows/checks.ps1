# Ready checks, which come before every success. Each Assert- function is one attempt of a bounded length, which
# throws why it failed. This part of the agent is shipped only with userdata that has a check.

function Assert-tcp($check, $seconds) {
    # In 5.1, a TcpClient would try IPv4 alone.
    $socket = [Net.Sockets.Socket]::new('Stream', 'Tcp')
    try {
        $attempt = $socket.BeginConnect([string]$check.host, [int]$check.port, $null, $null)
        if (!$attempt.AsyncWaitHandle.WaitOne([Math]::Min($seconds, 15) * 1000)) { throw 'No answer' }
        $socket.EndConnect($attempt)
    } finally { $socket.Close() }
}

function Assert-url($check, $seconds) {
    $response = Get-Response (New-Request $check.target ([Math]::Min($seconds, 15)))
    $status = [int]$response.StatusCode
    $response.Close()
    if ($status -notin 200..299) { throw "HTTP $status" }
}

function Assert-unit($check) {
    $status = (Get-Service $check.target).Status
    if ($status -ne 'Running') { throw "The service is $status" }
}

function Assert-cmd($check, $seconds) {
    [IO.File]::WriteAllText("$state/check.ps1", $check.target + "`nexit [int]!`$?", [Text.Encoding]::UTF8)
    $start = [Diagnostics.ProcessStartInfo]::new($powershell, "$options ""$state/check.ps1""")
    $start.UseShellExecute = $false
    $start.RedirectStandardOutput = $start.RedirectStandardError = $true
    $process = [Diagnostics.Process]::Start($start)
    $reads = $process.StandardOutput.ReadToEndAsync(), $process.StandardError.ReadToEndAsync()
    if (!$process.WaitForExit($seconds * 1000)) {
        $process.Kill()
        throw 'The command did not end'
    }
    # A process that the command left behind may keep the pipes open.
    $output = foreach ($read in $reads) { if ($read.Wait(2000)) { $read.Result } }
    # Test-Path and its like say no with False, and not with an exit code.
    if ($process.ExitCode -or $output -match '(^|\n)False\s*$') { throw "Exit code $($process.ExitCode): $output" }
}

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
