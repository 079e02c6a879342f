# Runs the user's script as it would have run alone, with a transcript in the file `log`. Each Invoke- function gives
# its `code`, and `isImplied` when that comes from a last statement and so cannot ask for a restart.

<#with batch#>
function Invoke-Batch($path) {
    # Under Stop, 5.1 would end at the first line of standard error.
    $ErrorActionPreference = 'Continue'
    & $env:ComSpec /c $path 2>&1 | ForEach-Object { "$_" } | Out-Host
    @{ code = $LASTEXITCODE }
}
<#end#>

# The line of the script that an error came from, if any. The word before the number is in the system's language.
function Get-ErrorLine($record) {
    if ($record.ScriptStackTrace -match 'script\d+\.ps1: \D*(\d+)') { [int]$Matches[1] }
}

function Invoke-PowerShell($path, $arguments, $runOutside) {
    $global:WaitcondFailedLine = $global:WaitcondExit = $global:LASTEXITCODE = 0
    # Inside a `try`, a script stops at errors that it would pass over alone, such as an unknown command. In a pipeline
    # of its own it does not. Its errors go straight to Out-Default, as the console sends them: any other redirection
    # makes a native command's standard error fatal in 5.1. There, only Out-Host brings a native command's standard
    # output into the transcript, while later versions record both streams without it. `do` catches a stray `break`.
    $shell = [PowerShell]::Create('CurrentRunspace').AddScript({
            $WaitcondArguments = $args[1]
            do {
                if ($PSVersionTable.PSVersion.Major -lt 6) { & $args[0] @WaitcondArguments | Out-Host }
                else { & $args[0] @WaitcondArguments }
                if (!$?) { $global:WaitcondExit = if ($LASTEXITCODE) { $LASTEXITCODE } else { 1 } }
            } while ($false)
        }, $true).AddArgument((Get-WatchedScript $path)).AddArgument($arguments)
    $shell.Commands.Commands[0].MergeMyResults('Error', 'Output')
    $null = $shell.AddCommand('Out-Default')
    $global:Error.Clear()
    try { $null = & $runOutside $shell } catch {
        $thrown = $_.Exception.InnerException.ErrorRecord
        if (!$thrown) { $thrown = $_ }
        $thrown | Out-Host
        return @{ code = 1 }
    }
    $errors = $global:Error.ToArray()
    if ($global:WaitcondExit -or !$global:WaitcondFailedLine) { return @{ code = $global:WaitcondExit; errors = $errors } }
    $code = $global:LASTEXITCODE
    # 5.1 takes a native command's redirected standard error for a failure, but its exit code decides. For a cmdlet,
    # $LASTEXITCODE is some earlier command's.
    $newest = $errors | Select-Object -First 1
    $isOwnError = (Get-ErrorLine $newest) -ge $global:WaitcondFailedLine
    if (!($isOwnError -and $newest.FullyQualifiedErrorId -like 'NativeCommand*') -and ($isOwnError -or !$code)) { $code = 1 }
    @{ code = $code; errors = $errors; isImplied = $true }
}

# $Error also has what was caught or silenced, so an error counts only if the transcript shows it, in the last
# 4 MB of the script's output.
function Format-PassedErrors($errors) {
    if (!$errors) { return '' }
    $end = Get-LogLength
    $shown = (Read-Log (Get-TailStart (Read-State start) $end 4MB) $end) -replace '.*TerminatingError\(.*' -replace '\W'
    $lines = @(foreach ($record in $errors) {
            $isShown = $shown.Contains(("$record" -replace '\W' -replace '(?<=^.{60}).+'))
            if ($isShown -and $record.FullyQualifiedErrorId -notlike 'NativeCommand*') { Get-ErrorLine $record }
        })
    if (!$lines) { return '' }
    $distinct = @($lines | Sort-Object -Unique)
    $commands = if ($lines.Count -gt 1) { 'commands' } else { 'command' }
    $where = if ($distinct.Count -gt 1) { 'lines' } else { 'line' }
    $more = if ($distinct.Count -gt 10) { ' and more' }
    "$($lines.Count) $commands failed on the way, on $where $($distinct[0..9] -join ', ')$more"
}

function Invoke-Script($name, $arguments, $runOutside) {
    # PowerShell would create the file with an exclusive lock, which can fail while the beats read it. So it is there
    # first, with the byte-order mark that makes 5.1 append UTF-8. A script runs even if it can have no transcript.
    if (!(Test-State log)) { Write-State log ([char]0xfeff) }
    Write-State start (Get-LogLength)
    Start-LogWriter
    try { $null = Start-Transcript -LiteralPath "$state/log" -Append } catch { Write-Note $_ }
    try {
        $path = [IO.Path]::GetFullPath("$folder/$name")
        if ($name -like '*.cmd') { Invoke-Batch $path } else { Invoke-PowerShell $path $arguments $runOutside }
    } catch {
        $_ | Out-Host
        @{ code = 1 }
    }
    # The script may have left a trace or transcripts of its own running.
    Set-PSDebug -Off
    try { foreach ($round in 1..9) { $null = Stop-Transcript } } catch { return }
}
