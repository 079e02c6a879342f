# Beats, which tell the server that the machine is alive and carry its output. They come from a thread beside the
# script, so that nothing it does holds them up. A scheduled task stands by for when that process has ended. Whichever
# holds the lock `beating` sends them, and the file `beats` lets the other go on with the same stream.

function Start-Beats {
    $null = (New-Thread).AddCommand("$folder/agent.ps1").AddArgument('beat').BeginInvoke()
}

# Has the rest of the output sent now, and waits for that for three seconds at most.
function Send-LastOutput {
    Write-State flush
    foreach ($round in 1..60) {
        if ((Test-State flush) -and !(Test-State sent quiet)) { [Threading.Thread]::Sleep(50) }
    }
}

function Wait-Beat($clock, $seconds) {
    while ($clock.Elapsed.TotalSeconds -lt $seconds -and !(Test-State sent flush)) { [Threading.Thread]::Sleep(50) }
}

# The command `beat`. $unsent is the masked output that the server has not confirmed. It begins at $offset in the
# stream, and ends at $position in the log.
function Send-Beats {
    # On a clone, the scheduled task can start before the userdata has.
    if (!(Test-State id)) { return }
    # This thread must not keep its process alive.
    [Threading.Thread]::CurrentThread.IsBackground = $true
    while (!($lock = Lock-State beating)) {
        if (Test-State sent) { return }
        [Threading.Thread]::Sleep(200)
    }
    $boot = "$((Get-PowerEvents | Where-Object Id -EQ 6005 | Select-Object -First 1).RecordId)"
    $savedBoot, $stream, [double]$pace, [long]$offset, [long]$position, [string]$unsent =
        (Read-State beats) -split ' ', 6
    if (!$stream -or $savedBoot -ne $boot) {
        $stream, $pace, $offset = [guid]::NewGuid(), 10, 0
        if (!(Test-State first)) { Write-State first $stream }
        Remove-State quiet
    }
    $end = $position
    while (!(Test-State sent quiet)) {
        $clock = [Diagnostics.Stopwatch]::StartNew()
        $length = Get-LogLength
        if ($isLast = Test-State flush) { $end = $length }
        if ($end -gt $position -and $settings.logs -in 'live', 'keep') {
            # A flood is skipped. The offset moves past it, which the server counts as dropped.
            $start = Get-TailStart $position $end 64000
            if ($utf8.GetByteCount($unsent) + $end - $position -gt 64000) {
                $offset += $utf8.GetByteCount($unsent) + $start - $position
                $unsent = ''
            }
            $unsent += Read-MaskedLog $start $end
            $position = $end
        }
        # An offset must mean the same bytes to the next process, even if this one ends before the answer.
        Write-State beats "$boot $stream $pace $offset $position $unsent"
        # Without body=log, a server that knows no beats would count output such as "error" as a failure.
        $query = "/beat?body=log&stream=$stream&offset=$offset$(if ($settings.logs -eq 'keep') { '&logs=keep' })"
        $reply = Invoke-Request $query $unsent $(if ($pace -lt 10) { 5 } else { 10 })
        if ($reply.text -match '"every":([\d.]+)') {
            $pace = $Matches[1]
            $offset += $utf8.GetByteCount($unsent)
            $unsent = ''
            Write-State beats "$boot $stream $pace $offset $position "
        } elseif ($pace -gt 10) { $pace = 10 }
        if (!$pace -or $reply.isRefusal) { Write-State quiet }
        if ($isLast) { Remove-State flush }
        # Output waits a little before it is sent, since a trace prints a value before waitcond-data is given it.
        $end = $length
        if ($clock.Elapsed.TotalSeconds -lt $pace - 3) {
            Wait-Beat $clock ($pace - 3)
            $end = Get-LogLength
        }
        Wait-Beat $clock $pace
    }
    $lock.Close()
}
