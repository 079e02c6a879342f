# waitcond-stage, waitcond-data, waitcond-done and waitcond-exit. Like waitcond-get, they are functions for the script,
# and small batch files that call the agent for every other process.

function Install-Helpers {
    $bin = [IO.Directory]::CreateDirectory("$folder/bin").FullName
    foreach ($name in 'stage', 'data', 'get', 'done', 'exit') {
        [IO.File]::WriteAllText("$bin/waitcond-$name.cmd", "@""$powershell"" $options ""%~dp0..\agent.ps1"" $name %*")
    }
    $env:WAITCOND_HELPERS = $bin
    $env:PATH += [IO.Path]::PathSeparator + $bin
}

function Restore-Errors($errors) {
    $global:Error.Clear()
    $global:Error.AddRange($errors)
}

# A helper never fails for a signal that was not delivered, and leaves nothing in $Error, which scripts look at.
function Invoke-Helper($work) {
    if (Test-State retired) { return }
    $errors = $global:Error.ToArray()
    $work.DebuggerHidden = $true
    & $work
    Restore-Errors $errors
}

# Gives a value's JSON, and adds its texts to $texts. ConvertTo-Json gets no list or table, since in 5.1 it hangs on
# the notes that Get-Content puts on each string.
function ConvertTo-Data($value, $texts, $depth) {
    if ($depth -gt 60) { throw 'The value is too deep, or holds itself' }
    if ($null -eq $value) { return 'null' }
    if ($value -is [Management.Automation.PSCustomObject]) {
        $table = [ordered]@{}
        foreach ($property in $value.PSObject.Properties) { $table[$property.Name] = $property.Value }
        $value = $table
    }
    if ($value -is [Collections.IDictionary]) {
        $pairs = foreach ($pair in $value.GetEnumerator()) {
            (ConvertTo-Json "$($pair.Key)") + ':' + (ConvertTo-Data $pair.Value $texts ($depth + 1))
        }
        return '{' + ($pairs -join ',') + '}'
    }
    if ($value -is [Collections.IList]) {
        return '[' + (@(foreach ($item in $value) { ConvertTo-Data $item $texts ($depth + 1) }) -join ',') + ']'
    }
    $texts.Add("$value")
    if ($value -is [string]) { $value = "$value" }
    ConvertTo-Json $value -Depth 4 -Compress
}

# $read gives the value, inside the `try`. A value that was not kept whole must not go with a success.
function Set-Data($read, $isJson) {
    try {
        $value = & $read
        $texts = [Collections.Generic.List[string]]::new()
        if ($isJson) {
            $json = $value -join "`n"
            $null = ConvertTo-Data (ConvertFrom-Json $json) $texts 0
        } else { $json = ConvertTo-Data $value $texts 0 }
        Add-Masks $texts
        Set-State data $json
    } catch {
        Remove-State data
        Send-Failure 'waitcond-data could not keep its value' 1 $_.Exception.GetBaseException().GetType().Name
    }
}

function Set-DataFromCommandLine($words) {
    $isJson = $words[0] -eq '--json'
    $words = @($words | Select-Object -Skip ([int]$isJson))
    Invoke-Helper {
        Set-Data {
            if ($words.Count) { return "$words" }
            [IO.StreamReader]::new([Console]::OpenStandardInput(), [Text.UTF8Encoding]::new($false, $true)).ReadToEnd()
        } $isJson
    }
}

function waitcond-data($Value) {
    $isJson = $Value -is [string] -and $Value -eq '--json'
    if ($isJson -and $args) { $Value = $args } elseif ($isJson -or !$PSBoundParameters.Count) { $Value = $($input) }
    $given = $Value
    Invoke-Helper { Set-Data { , $given } $isJson }
}

function waitcond-stage {
    $stage = "$args" -replace '(?s)(?<=^.{500}).+'
    Invoke-Helper {
        Write-State stage $stage
        Send-Progress $stage
    }
}

function waitcond-done { waitcond-exit 0 }

function waitcond-exit($Code) {
    Invoke-Helper {
        if ("$Code" -eq '0') { Send-Success 'The script is done' }
        elseif ("$Code" -match '^-?[1-9]\d*$') { Send-Failure "The script exited with code $Code" $Code }
        else { Send-Failure 'waitcond-exit was given no exit code' }
    }
}
