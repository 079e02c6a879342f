# waitcond-get, which waits for the data of a handle that this one may read. Nothing here throws on its way, since a
# transcript shows even what is caught.

# Gives `name`, `id`, `field`, `timeout` and its `seconds`, or nothing if the arguments are wrong.
function Read-GetArguments($words) {
    $given = @{ timeout = '30m' }
    $option = ''
    foreach ($word in $words -split '(?<=^--\w+)=') {
        if ($option) { $given[$option], $option = $word, '' }
        elseif ($word -match '^--?(field|timeout):?$') { $option = $Matches[1] }
        elseif ($word -match '^--?optional$') { continue }
        elseif ($word -notmatch '^[^-]' -or $given.id) { return }
        elseif ($given.name) { $given.id = $word }
        else { $given.name = $word }
    }
    foreach ($part in $given.timeout -split '(?<=\D)(?=.)') {
        if ($part -notmatch '^(\d{1,9})([dhms]?)$') { return }
        $given.seconds += @{ d = 86400; h = 3600; m = 60; s = 1; '' = 1 }[$Matches[2]] * $Matches[1]
    }
    if ($given.name -and !$option) { $given }
}

# Gives the value once it is masked. If there is none, it sets `why` in $given.
function Wait-Value($given) {
    $query = "/data/$([Uri]::EscapeDataString($given.name))?"
    foreach ($key in 'id', 'field') {
        if ($null -ne $given[$key]) { $query += "$key=$([Uri]::EscapeDataString($given[$key]))&" }
    }
    $clock = [Diagnostics.Stopwatch]::StartNew()
    $isShown = Test-State retired
    do {
        # The stage is tried again, since the network may come up only now.
        if (!$isShown) {
            $isShown = Send-Signal status=PROGRESS (ConvertTo-Json @{ reason = "waiting for $($given.name)" }) 1
        }
        $seconds = [Math]::Max(0, [Math]::Min(25, [int]($given.seconds - $clock.Elapsed.TotalSeconds)))
        $reply = Invoke-Request "${query}timeout=$seconds" $null ($seconds + 10)
        if ($reply.status -eq 200 -and $reply.type -match '^text/plain|^application/json') {
            $texts = [Collections.Generic.List[string]]::new()
            $texts.Add($reply.text)
            # The texts inside JSON are masked too, as far as PowerShell can read it.
            try {
                if ($reply.type -match 'json') { $null = ConvertTo-Data (ConvertFrom-Json $reply.text) $texts 0 }
            } catch {}
            Add-Masks $texts
            return $reply.text
        }
        $why = if ($reply.type -match 'problem') { (ConvertFrom-Json $reply.text).detail }
        else { 'The server was not reached' }
        if ($reply.isRefusal) { break }
        Start-Sleep 1
    } while ($clock.Elapsed.TotalSeconds -lt $given.seconds)
    $given.why = if ($reply.isRefusal) { ": $why" } else { " within $($given.timeout): $why" }
}

# Like a native command, it sets $LASTEXITCODE. It throws as well, so that a script does not go on with no value.
function waitcond-get {
    # Only this conversion keeps 007 and 1d as they were written.
    $words = [string[]]$args
    $errors = $global:Error.ToArray()
    $isOptional = $words -match '^--?optional$'
    # This can become a reason, so it quotes no argument.
    $failure = 'waitcond-get takes NAME [ID] [--field KEY] [--timeout 30m] [--optional]'
    if ($given = Read-GetArguments $words) {
        try { Wait-Value $given } catch { $given.why = ': The wrapper met an error of its own' }
        $failure = if ($given.why) { "waitcond-get got no data from $($given.name)$($given.why)".TrimEnd('.') }
    }
    Invoke-Helper {
        if ($failure -and !$isOptional) {
            Send-Failure $failure
            Write-State retired
        } else { Send-Progress (Read-State shown) }
    }
    Restore-Errors $errors
    $global:LASTEXITCODE = [int]!!$failure
    if ($failure) { if ($isOptional -and $given) { Write-Note $failure } else { throw $failure } }
}

# The command `get`. The value goes out as its bytes, with no line end.
function Write-Value($words) {
    $isPrinting = $true
    try {
        $bytes = $utf8.GetBytes("$(waitcond-get @words)")
        [Console]::OpenStandardOutput().Write($bytes, 0, $bytes.Length)
    } catch { Write-Note $_ }
    $global:LASTEXITCODE
}
