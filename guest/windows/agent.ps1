# The agent for Windows, in what Windows PowerShell 5.1 has. Success means that every script ended well and that, if
# one asked for a restart, the machine is back. Its commands:
#
#   run N    Runs the Nth script, and reports if that settles the result. This is the userdata's own process.
#   resume   Runs as a scheduled task, and reports when `run` could not.
#   beat     Beats until there is a result, as a thread of those two and as a scheduled task.
#   stage, data, get, done, exit    The helpers, for batch files and other processes.
#
# Its settings come from `renderSettings` in src/userdata/formats/windows-agent.ts. Beside that file,
# scripts/shorten-powershell.js renames its variables and functions, and says what that asks of this code. To save
# room, the server leaves out what stands between a `with` and an `end` comment where the userdata has no use for it.

# The module keeps the agent's names and the script's apart.
$waitcond = New-Module -ArgumentList $PSScriptRoot {
    param($folder)
    $ErrorActionPreference = 'Stop'

. guest/windows/lib/state.ps1
. guest/windows/lib/send.ps1
. guest/windows/lib/thread.ps1
. guest/windows/lib/log.ps1
. guest/windows/lib/beat.ps1
. guest/windows/lib/report.ps1
. guest/windows/lib/restart.ps1
. guest/windows/lib/helpers.ps1
. guest/windows/lib/get.ps1
. guest/windows/lib/last-statement.ps1
. guest/windows/lib/run-script.ps1
. guest/windows/lib/verdict.ps1

    <#with ready#>
    . "$folder/checks.ps1"
    <#end#>

    # Under Set-PSDebug -Trace, a helper would print its own lines and variables, which hold secrets.
    foreach ($function in Get-ChildItem function:) {
        if ($function.Module) { $function.ScriptBlock.DebuggerHidden = $true }
    }
    Export-ModuleMember waitcond-*
}

# A script inherits the names of the place where it is started. So the last block, outside the module, starts it.
exit (& $waitcond {
        param($words, $runOutside)
        $rest = @($words | Select-Object -Skip 1)
        try {
            switch ($words[0]) {
                run { return Invoke-Step $rest[0] @($rest | Select-Object -Skip 1) $runOutside }
                resume { Resume-Report }
                # An error in the beats must not fail the machine.
                beat { try { Send-Beats } catch { return 1 } }
                get { return Write-Value $rest }
                data { Set-DataFromCommandLine $rest }
                default { & "waitcond-$_" @rest }
            }
            0
        } catch {
            Send-Failure 'The wrapper met an error of its own' 1 ($_ | Out-String)
            1
        }
    } $args { $args[0].Invoke() })
